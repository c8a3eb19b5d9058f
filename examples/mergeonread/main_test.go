package main

func Example() {
	main()
	// Output:
	// new: [{cellar 1} {porch 2}]
	// new: [{attic 3} {cellar 4}]
	// new: [{porch 5} {attic 6}]
	// new: [{cellar 7} {porch 8}]
	// new: [{attic 9} {cellar 10}]
	// new: [{porch 11} {attic 12}]
	// compacted: true
}
