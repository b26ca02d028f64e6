package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/internal/exit"
)

const (
	defaultPort     = 4096
	interruptedCode = 130
)

type serveFlags struct {
	hostname  string
	port      uint16
	portGiven bool
	stdio     bool
	service   bool
	origins   []string
}

func serveCommand(s *settings) *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Serve OpenCode's HTTP API, and /_fake/ to control it",
		Version: s.Version,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if flags.service {
				return errors.New("'serve --service', the shared background server, is not modelled; start 'serve' and give clients --server URL")
			}
			flags.portGiven = command.Flags().Changed("port")
			return serve(s, flags)
		},
	}
	command.Flags().StringVar(&flags.hostname, "hostname", "127.0.0.1", "the `HOST` to listen on")
	command.Flags().Uint16Var(&flags.port, "port", 0, "the `PORT` to listen on (default 4096, or another if that is taken)")
	command.Flags().StringArrayVar(&flags.origins, "cors", nil, "let pages of this `ORIGIN` read the answers")
	if s.line == 1 {
		command.Flags().Bool("mdns", false, "accepted and ignored")
		command.Flags().String("mdns-domain", "", "accepted and ignored")
	} else {
		command.Flags().BoolVar(&flags.stdio, "stdio", false, "print the URL as JSON, and stop when stdin ends")
		command.Flags().BoolVar(&flags.service, "service", false, "refused: the shared background server is not modelled")
	}
	return command
}

func serve(s *settings, flags serveFlags) error {
	// The fake does one piece of work at a time, so more threads would only wake each other.
	runtime.GOMAXPROCS(1)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	listener, err := listen(s.line, flags)
	if err != nil {
		return fmt.Errorf("ServeError: %w", err)
	}
	if s.line == 1 {
		return serveV1(s, listener, flags, signals)
	}
	return serveV2(s, listener, flags, signals)
}

// listen takes the first free one of the ports that the line would try.
func listen(line int, flags serveFlags) (listener net.Listener, err error) {
	ports := []int{int(flags.port)}
	if line == 1 && flags.port == 0 {
		ports = []int{defaultPort, 0}
	} else if !flags.portGiven {
		ports = nil
		for port := range 100 {
			ports = append(ports, defaultPort+port)
		}
	}
	for _, port := range ports {
		listener, err = net.Listen("tcp", net.JoinHostPort(flags.hostname, strconv.Itoa(port))) //nolint:noctx // it does not wait
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return listener, err
}

// address is the URL to print, with the host name as it was given.
func address(listener net.Listener, hostname string) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "http://" + net.JoinHostPort(hostname, port)
}

// serveV1 runs until a signal kills it: 1.x handles none, unless a plugin does.
func serveV1(s *settings, listener net.Listener, flags serveFlags, signals <-chan os.Signal) error {
	running, err := s.start(fakeopencode.Options{Listener: listener, Env: os.Environ(), Origins: flags.origins}, nil)
	if err != nil {
		return err
	}
	_, password := s.credentials()
	if err := s.listening(address(listener, flags.hostname), password); err != nil {
		running.kill()
		return err
	}
	if password == "" {
		fmt.Println("Warning: OPENCODE_SERVER_PASSWORD is not set; server is unsecured.")
	}
	fmt.Println("opencode server listening on", address(listener, flags.hostname))
	for received := range signals {
		if cause, ok := received.(syscall.Signal); ok && !running.plugins.Signal(cause) {
			running.kill()
			dieOf(cause)
		}
	}
	return nil
}

func serveV2(s *settings, listener net.Listener, flags serveFlags, signals chan os.Signal) error {
	_, given := s.credentials()
	options := fakeopencode.Options{Listener: listener, Env: os.Environ(), Origins: flags.origins, Password: given}
	if given == "" {
		options.Password = newPassword()
	}
	if flags.stdio {
		options.Env = slices.DeleteFunc(options.Env, func(entry string) bool {
			return strings.HasPrefix(entry, "OPENCODE_PASSWORD=") || strings.HasPrefix(entry, "OPENCODE_SERVER_PASSWORD=")
		})
	}
	stop := make(chan int, 1)
	stopWith := func(code int) {
		select {
		case stop <- code:
		default:
		}
	}
	running, err := s.start(options, func() { stopWith(interruptedCode) })
	if err != nil {
		return err
	}
	url := address(listener, flags.hostname)
	if err := s.listening(url, options.Password); err != nil {
		running.kill()
		return err
	}
	if flags.stdio {
		fmt.Printf("{\"url\":%q}\n", url)
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input too
			stopWith(exit.Passed)
		}()
	} else {
		fmt.Println("server listening on", url)
		if given == "" {
			fmt.Println("server password", options.Password)
		}
	}
	code := interruptedCode
	select {
	case received := <-signals:
		running.plugins.Signal(received)
	case code = <-stop:
	}
	if err := running.stop(running.Shutdown); err != nil {
		return err
	}
	return exit.With(code, nil)
}
