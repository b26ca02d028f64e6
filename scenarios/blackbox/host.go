package blackbox

import (
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/mockmodel"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// The routes on which a seat's OpenCode reaches the rig.
const (
	providerPath = "/provider"
	modelPath    = "/model"
	announcePath = "/announce"
)

// prepareHost puts an opencode on the seat's PATH, and serves the rig's model to it.
func (s *subject) prepareHost(launch rig.Launch, in folders) (closeHost func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	url := "http://" + listener.Addr().String()
	routes := http.NewServeMux()
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	closeHost = func() { _ = server.Close() }

	switch {
	case s.real == nil:
		routes.Handle(modelPath, script.Handler(launch.Model))
		routes.Handle(announcePath, announcements(launch.Hosted))
		err = installFake(launch, in.bin, url)
	case launch.Version != "" || len(launch.Gates)+len(launch.Faults) > 0:
		err = unsupported("needs the fake's gates, faults or choice of version")
	default:
		routes.Handle(providerPath+"/", mockmodel.Handler(launch.Line, launch.Model))
		_, err = in.link("opencode", s.real[launch.Line])
	}
	go func() { _ = server.Serve(listener) }() // It returns when the host is closed.
	if err := errors.Join(err, realopencode.WriteConfig(in.home, launch.Line, url+providerPath, nil)); err != nil {
		closeHost()
		return nil, err
	}
	return closeHost, nil
}
