package main

func Example() {
	main()
	// Output:
	// we add ada     inserted 1, updated 0, slices cached 0
	// we add bob     inserted 1, updated 0, slices cached 1
	// they add cy    inserted 1, updated 0, slices cached 0
	// we update cy   inserted 0, updated 1, slices cached 2
	// we update ada  inserted 0, updated 1, slices cached 1
	// {Name:cy Balance:31}
}
