package connector

import "github.com/seatcheck/seatcheck/connector/internal/seat"

// addFeatures gives a seat what its settings ask for, before its server starts.
func addFeatures(_ *seat.Seat) error {
	return nil
}
