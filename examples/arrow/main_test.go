package main

func Example() {
	main()
	// Output:
	// wrote 4 trips to 2 files
	// 7.25 km in Lima
}
