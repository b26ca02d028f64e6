package bridge

import (
	"bytes"
	"encoding/json"

	"github.com/creachadair/jrpc2/channel"
)

// callStart marks a line that is no notification, so that a long one need not be read twice.
var callStart = []byte(`{"jsonrpc":"2.0","id":`)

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

// handle reports whether the line was a notification.
func (n notifications) handle(line []byte) bool {
	var message struct {
		Method string
		Params struct {
			Instance, Serial int
			Error            string
			Event            json.RawMessage
		}
	}
	if bytes.HasPrefix(line, callStart) || json.Unmarshal(line, &message) != nil {
		return false
	}
	switch params := message.Params; message.Method {
	case "event":
		n.handler.Event(Event{Instance: params.Instance, Event: params.Event})
	case "ready":
		n.handler.Ready(Ready{Instance: params.Instance, Error: params.Error})
	case "abort":
		n.abort(params.Serial)
	default:
		return false
	}
	return true
}
