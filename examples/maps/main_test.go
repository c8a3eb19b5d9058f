package main

func Example() {
	main()
	// Output:
	// refused the price of row 1
	// {"price":"12.00","sku":"lamp","stock":0,"tags":null}
}
