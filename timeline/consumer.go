package timeline

import "time"

// Consumer is a named follower, as the table records it.
type Consumer struct {
	Name string `json:"name"`
	// Position is where it resumes. It is empty if that is at the earliest.
	Position string `json:"position"`
	// Holds is the instant from which the cleaner leaves it the table's history, until Expires. If it is empty, all is left.
	Holds   string    `json:"holds"`
	Expires time.Time `json:"expires"`
}
