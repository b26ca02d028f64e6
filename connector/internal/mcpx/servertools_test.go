package mcpx

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestADaemonThatHangsDoesNotHoldTheTurn(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a").HandleFunc("/v1/namespaces", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		d.attach()
		d.Expect(d.call("discover", "")).Error().To(MatchError(ContainSubstring("no answer within 2m")))
	})
}
