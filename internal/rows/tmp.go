package rows

import "strconv"

func javaFloat(f float64, bits int) string { return strconv.FormatFloat(f, 'g', -1, bits) }
