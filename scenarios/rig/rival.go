package rig

import (
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Rival is another holder of a role. It acks each request as soon as it gets it.
type Rival struct {
	Name  string
	world *World
	conn  *nats.Conn
}

// Rival starts a rival, which is waiting for requests when this returns.
func (w *World) Rival(role string) *Rival {
	w.rivals++
	r := &Rival{Name: "rival" + strconv.Itoa(w.rivals), world: w}
	w.createConsumer(TaskStream, roleConsumer(role))
	link := w.newLink(r.Name, nil)
	conn, streams := w.Broker.connect(link.Address(), nats.SetCustomDialer(dialer{w}), nats.MaxReconnects(-1), nats.ReconnectJitter(0, 0))
	r.conn = conn
	consumer := must(streams.Consumer(w.ctx, TaskStream, "svc_"+role))
	consuming := must(consumer.Consume(func(m jetstream.Msg) { _ = m.Ack() }, jetstream.PullExpiry(time.Hour)))
	w.Defer(func() {
		consuming.Stop()
		r.conn.Close()
	})
	check(r.conn.FlushTimeout(w.Patience))
	w.Settle()
	return r
}

// Leave takes the rival off the mesh.
func (r *Rival) Leave() {
	r.conn.Close()
	r.world.Settle()
}

// Received lists the names of the requests that it got.
func (r *Rival) Received() []string {
	var names []string
	for _, e := range r.world.History().Of(history.Delivered) {
		if e.Seat == r.Name {
			names = append(names, e.Message)
		}
	}
	return names
}

type dialer struct{ world *World }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.world.Network.Dial(d.world.ctx, network, address)
}
