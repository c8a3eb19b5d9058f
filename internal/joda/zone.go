package joda

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// shortZones are Java's three-letter ids as Joda reads them. EST, MST and HST
// name regions here, not the fixed offsets of the zone database.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "CET", "EST": "America/New_York", "GMT": "UTC",
	"HST": "Pacific/Honolulu", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata",
	"JST": "Asia/Tokyo", "MET": "CET", "MIT": "Pacific/Apia", "MST": "America/Denver", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

var (
	offsetZone = regexp.MustCompile(`^GMT([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$`)
	// A zone folder also holds names that Java lacks, such as localtime and posix/UTC.
	regionZone = regexp.MustCompile(`^[A-Z]`)
)

// Zone resolves a java.util.TimeZone id: a region, a three-letter id, or an
// offset such as GMT+8:00. It refuses any other text, which Java takes for GMT.
func Zone(id string) (*time.Location, error) {
	if parts := offsetZone.FindStringSubmatch(id); parts != nil {
		// The expression leaves only digits, or no minutes, which count as 0.
		hours, _ := strconv.Atoi(parts[2])
		minutes, _ := strconv.Atoi(parts[3])
		seconds := 3600*hours + 60*minutes
		if parts[1] == "-" {
			seconds = -seconds
		}
		return fixedZone(seconds), nil
	}
	if regionZone.MatchString(id) && id != "Local" {
		if zone, err := time.LoadLocation(cmp.Or(shortZones[id], id)); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: write it like UTC, Asia/Tokyo or GMT+8:00", id)
}

const quarterHour = 15 * 60

// usualZones spares the parser an allocation for every offset in real use.
var usualZones = sync.OnceValue(func() map[int]*time.Location {
	zones := make(map[int]*time.Location)
	for seconds := -14 * 3600; seconds <= 14*3600; seconds += quarterHour {
		zones[seconds] = time.FixedZone("", seconds)
	}
	return zones
})

func fixedZone(seconds int) *time.Location {
	if zone, ok := usualZones()[seconds]; ok {
		return zone
	}
	return time.FixedZone("", seconds)
}
