package main

func Example() {
	main()
	// Output:
	// replica: [{1 new} {2 new}]
	// replica: [{1 paid} {3 new}]
}
