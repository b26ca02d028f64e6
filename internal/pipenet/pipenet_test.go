package pipenet_test

import (
	"io"
	"syscall"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/pipenet"
)

func TestAWriterNeedsNoReaderYet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var network pipenet.Network
		listener, err := network.Listen("tcp", "127.0.0.1:0")
		g.Expect(err).NotTo(HaveOccurred())
		go func() {
			conn, _ := listener.Accept()
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}()
		conn, err := network.Dial(t.Context(), "tcp", listener.Addr().String())
		g.Expect(err).NotTo(HaveOccurred())
		synctest.Wait()
		g.Expect(io.ReadAll(conn)).To(BeEquivalentTo("hello"))
	})
}

func TestAnAddressHasOneListenerAtATime(t *testing.T) {
	g := NewWithT(t)
	var network pipenet.Network
	first, err := network.Listen("unix", "/run/a.sock")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(network.Listen("unix", "/run/a.sock")).Error().To(MatchError(syscall.EADDRINUSE))

	g.Expect(first.Close()).To(Succeed())
	g.Expect(network.Dial(t.Context(), "unix", "/run/a.sock")).Error().To(MatchError(syscall.ECONNREFUSED))
	g.Expect(network.Listen("unix", "/run/a.sock")).NotTo(BeNil())
}
