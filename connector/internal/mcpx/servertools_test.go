package mcpx

import (
	"net/http"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
)

func TestADaemonThatHangsDoesNotHoldTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, 1)
		d.daemon("a").HandleFunc("/v1/namespaces", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		d.attach()
		d.Expect(d.call("discover", "")).Error().To(MatchError(ContainSubstring("no answer within 2m")))
	})
}
