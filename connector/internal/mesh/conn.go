package mesh

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// answerLimit bounds each wait for the broker.
	answerLimit = 5 * time.Second
	// closeLimit is how long a closing connection may take to send its last acks.
	closeLimit = 250 * time.Millisecond
	// Two unanswered pings end a connection that has gone silent.
	pingInterval = 10 * time.Second
	// queueLength is how many messages may wait between the socket and the pump.
	queueLength = 2048
	inboxPrefix = "_INBOX_"
)

// Conn is one connection to the broker. It ends at its first fault.
type Conn struct {
	// NATS is for requests that this package does not know. Its subscriptions
	// end with the connection.
	NATS *nats.Conn

	js   jetstream.JetStream
	ctx  context.Context
	fail context.CancelCauseFunc
	// queue is shared by every subscription, which keeps the order of the wire.
	queue chan *nats.Msg
	// requests is nil for a seat without a role.
	dms, requests *durable
	pulls         pulls
	gatherings    chan *pull
	// receipts gets the broker's answers to heartbeats.
	receipts *nats.Subscription
	// channels holds a subscription per joined pattern, under Link.reading.
	channels map[string]*nats.Subscription
	// posted says that a post has come since the last look at the chat stream, and overflowed that one was lost.
	posted     bool
	overflowed atomic.Bool
	// presenceRevision is what the seat's first presence write must follow.
	presenceRevision *uint64
	// received is what has left the queue, and is yet to be handed over.
	received []Arrival
	socket   net.Conn
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// durables lists the consumers that are bound.
func (c *Conn) durables() []*durable {
	return slices.DeleteFunc([]*durable{c.dms, c.requests}, func(d *durable) bool { return d == nil })
}

func (c *Conn) alive() bool { return c != nil && c.ctx.Err() == nil }

// close sends what is buffered, unless the socket is stuck.
func (c *Conn) close() {
	c.fail(ErrDown)
	stuck := time.AfterFunc(closeLimit, func() { _ = c.socket.Close() })
	defer stuck.Stop()
	c.NATS.Close()
}

// refusal is a failure to join that trying again will not cure.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool { return errors.As(err, &refusal{}) }

type dialer func(network, address string) (net.Conn, error)

func (d dialer) Dial(network, address string) (net.Conn, error) { return d(network, address) }

func (l *Link) connect(ctx context.Context) (*Conn, error) {
	c := &Conn{}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	// nats.Connect takes no context, so an end of ours closes its socket.
	handshake, abort := context.WithCancel(context.Background())
	keep := context.AfterFunc(c.ctx, abort)
	dial := dialer(func(network, address string) (net.Conn, error) {
		limited, cancel := context.WithTimeout(c.ctx, answerLimit)
		defer cancel()
		socket, err := l.config.Dial(limited, network, address)
		if err == nil {
			c.socket = socket
			context.AfterFunc(handshake, func() { _ = socket.Close() })
		}
		return socket, err
	})

	var err error
	c.NATS, err = nats.Connect(l.config.Broker.Servers, append(l.options(c), nats.SetCustomDialer(dial))...)
	if err != nil {
		c.fail(err)
		return nil, l.explainConnect(err)
	}
	keep()
	c.queue, c.gatherings = make(chan *nats.Msg, queueLength), make(chan *pull)
	c.channels = map[string]*nats.Subscription{}
	if c.js, err = jetstream.New(c.NATS); err == nil {
		err = checkVersion(c.NATS.ConnectedServerVersion())
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (l *Link) options(c *Conn) []nats.Option {
	broker := l.config.Broker
	options := []nats.Option{
		nats.Name("cotal:" + l.config.Identity.Name),
		nats.CustomInboxPrefix(inboxPrefix + l.config.Identity.Actor),
		// The client's own reconnect would flush renewals that have gone stale.
		nats.NoReconnect(),
		nats.DontRandomize(),
		nats.SkipHostLookup(),
		nats.Timeout(answerLimit),
		nats.FlusherTimeout(answerLimit),
		nats.PingInterval(pingInterval),
		// A synchronous subscription waits for one answer. The default queue costs half a megabyte.
		nats.SyncQueueLen(64),
		nats.ClosedHandler(func(nc *nats.Conn) { c.fail(cmp.Or(nc.LastError(), ErrDown)) }),
		nats.ErrorHandler(func(_ *nats.Conn, sub *nats.Subscription, err error) {
			l.config.Log.Warn("a problem on the mesh link", "cause", err)
			switch {
			case !errors.Is(err, nats.ErrSlowConsumer):
			case strings.HasPrefix(sub.Subject, inboxPrefix): // A flood of posts has pushed out deliveries, so a pull has lost its count.
				c.fail(err)
			default:
				c.overflowed.Store(true)
			}
		}),
		nats.Token(broker.Token),
		nats.UserInfo(broker.User, broker.Password),
	}
	if broker.Creds != "" {
		options = append(options, nats.UserCredentials(broker.Creds))
	}
	// To the client, any TLS setting is a demand for TLS, and CAFile may be set for other programs.
	if broker.TLS || strings.Contains(broker.Servers, "tls://") {
		options = append(options, nats.Secure())
		if broker.CAFile != "" {
			options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) { return authorities(broker.CAFile) }))
		}
	}
	return options
}

// authorities returns the system's, and those of a file.
func authorities(file string) (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	pem, err := os.ReadFile(file)
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", file)
	}
	if err != nil {
		return nil, refusal{fmt.Errorf("read the authorities to trust (NODE_EXTRA_CA_CERTS or SSL_CERT_FILE): %w", err)}
	}
	return pool, nil
}

func (l *Link) explainConnect(err error) error {
	servers := l.config.Broker.Servers
	var certificate *tls.CertificateVerificationError
	switch {
	case isRefusal(err):
		return err
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return refusal{fmt.Errorf("the broker at %s refused the login (%w): check COTAL_TOKEN, COTAL_CREDS or the login in COTAL_LINK", servers, err)}
	case errors.Is(err, nats.ErrSecureConnWanted):
		return refusal{fmt.Errorf("the broker at %s offers no TLS: turn it on there, or drop COTAL_TLS or cotals://", servers)}
	case strings.Contains(err.Error(), "maximum control line"):
		return refusal{fmt.Errorf("the login is too long for the broker at %s: raise its max_control_line", servers)}
	case errors.As(err, &certificate):
		return refusal{fmt.Errorf("the broker at %s is not trusted (%w): set COTAL_TLS=1, and name its authority's file in NODE_EXTRA_CA_CERTS", servers, certificate.Err)}
	}
	return fmt.Errorf("cannot reach the broker at %s (%w): start nats-server -js there, or name another with --servers or COTAL_SERVERS", servers, err)
}

func checkVersion(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 12 {
		return refusal{fmt.Errorf("the broker is nats-server %s: Cotal needs 2.12 or newer", version)}
	}
	return nil
}

// denial returns the broker's latest complaint, if it is that the grant lacks
// the subject. The broker sends it apart from any answer.
func (c *Conn) denial(subject string) error {
	err := c.NATS.LastError()
	if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+subject+`"`) {
		return err
	}
	return nil
}
