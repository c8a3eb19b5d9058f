package main

func Example() {
	main()
	// Output:
	// starting at 0
	// committed up to 2
	// committed up to 3
	// starting at 3
	// committed up to 5
}
