package pipenet

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheCurrentDeadlineEndsARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network Network
		listener, _ := network.Listen("tcp", "127.0.0.1:1")
		defer listener.Close()
		go listener.Accept() //nolint:errcheck // The far side stays silent.
		dialled, err := network.Dial(t.Context(), "tcp", "127.0.0.1:1")
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		_ = dialled.SetReadDeadline(start.Add(time.Minute))
		_ = dialled.(*conn).Conn.SetReadDeadline(start) // The timer of a deadline that was lifted.
		if _, err := dialled.Read(make([]byte, 1)); err == nil || time.Since(start) != time.Minute {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}
