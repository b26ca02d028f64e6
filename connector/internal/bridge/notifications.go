package bridge

import (
	"encoding/json"

	"github.com/creachadair/jrpc2/channel"
	"github.com/tidwall/gjson"
)

// notifications handles the plugin's notifications as it reads them, and passes all
// else on. Events are most of the traffic, and the JSON-RPC server would give each a
// goroutine of its own and decode it three times.
type notifications struct {
	channel.Channel
	handler Handler
	abort   func(serial int)
}

func (n notifications) Recv() ([]byte, error) {
	for {
		line, err := n.Channel.Recv()
		if err != nil || !n.handle(line) {
			return line, err
		}
	}
}

// handle reports whether the line was a notification. It leaves an event for the handler to decode.
func (n notifications) handle(line []byte) bool {
	param := func(name string) gjson.Result { return gjson.GetBytes(line, "params."+name) }
	switch gjson.GetBytes(line, "method").Str {
	case "event":
		n.handler.Event(Event{Instance: int(param("instance").Int()), Event: json.RawMessage(param("event").Raw)})
	case "ready":
		n.handler.Ready(Ready{Instance: int(param("instance").Int()), Error: param("error").Str})
	case "abort":
		n.abort(int(param("serial").Int()))
	default:
		return false
	}
	return true
}
