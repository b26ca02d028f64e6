package settings

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/jwt/v2"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

const (
	defaultPort   = "4222"
	defaultServer = "nats://127.0.0.1:" + defaultPort
)

// login is the part of a URL before its "@": a token, or a user and a password.
type login struct{ token, user, password string }

func loginOf(user *url.Userinfo) login {
	if password, has := user.Password(); has {
		return login{user: user.Username(), password: password}
	}
	return login{token: user.Username()}
}

func (s *sources) broker() (Broker, staticCreds) {
	servers, inURL := s.servers(scalar(s.get("COTAL_SERVERS"), s.material.servers, s.link.server, value{text: defaultServer}))
	chosen := s.link.login
	if token := scalar(s.get("COTAL_TOKEN"), s.material.token); token.given() {
		chosen = login{token: token.text}
	} else if inURL != (login{}) {
		chosen = inURL
	}

	var creds staticCreds
	path := scalar(s.get("COTAL_CREDS"), s.material.creds)
	if path.given() {
		var err error
		if creds, err = readCreds(path); err != nil {
			s.refuse(path, "%w", err)
		}
	}
	return Broker{
		Servers:  servers,
		TLS:      s.boolean("COTAL_TLS", s.link.tls),
		CAFile:   scalar(s.get("NODE_EXTRA_CA_CERTS"), s.get("SSL_CERT_FILE")).text,
		Token:    chosen.token,
		User:     chosen.user,
		Password: chosen.password,
		Creds:    s.absolute(path),
	}, creds
}

// servers checks a list of broker URLs, and takes the login out of them so that
// the list is safe to log.
func (s *sources) servers(v value) (string, login) {
	var found login
	entries := v.items()
	if len(entries) == 0 {
		s.refuse(v, "names no broker; write it like %s", defaultServer)
	}
	for i, entry := range entries {
		if !strings.Contains(entry, "://") {
			entry = "nats://" + entry
		}
		server, err := url.Parse(entry)
		if err != nil || server.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, server.Scheme) {
			s.refuse(v, "entry %d is not a broker's URL; write it like %s", i+1, defaultServer)
			continue
		}
		if server.User != nil {
			found, server.User = loginOf(server.User), nil
		}
		// A /, ? or # in a login ends the host early, and leaves the secret in what is logged.
		if entries[i] = server.String(); strings.Contains(entries[i], "@") {
			s.refuse(v, "entry %d has a login with special characters; percent-encode them, or use COTAL_TOKEN", i+1)
		}
	}
	return strings.Join(entries, ","), found
}

func (s *sources) refuseUnsupportedAuth() {
	const instead = "use static creds (COTAL_CREDS), a token or an open space"
	userAuth := scalar(s.get("COTAL_OWNER"), s.get("COTAL_ACTOR"), s.get("COTAL_SENTINEL_CREDS"),
		s.get("COTAL_BEARER_CMD"), s.material.userAuth)
	if userAuth.given() {
		s.refuse(userAuth, "user-mode auth is not supported; %s", instead)
	}
	if accepted := s.get("COTAL_ACCEPTED_TOKEN"); accepted.given() {
		s.refuse(accepted, "issued creds (ep.v1) are not supported; %s", instead)
	}
}

// staticCreds is what a creds file says about its holder. The zero value is a
// seat without one.
type staticCreds struct {
	origin  value
	nkey    string
	publish jwt.Permission
}

func readCreds(path value) (staticCreds, error) {
	contents, err := os.ReadFile(path.text)
	if err != nil {
		return staticCreds{}, err
	}
	notCreds := fmt.Errorf("%s is not a NATS creds file, with a user's JWT and seed", path.text)
	token, err := jwt.ParseDecoratedJWT(contents)
	if err != nil {
		return staticCreds{}, notCreds
	}
	claims, err := jwt.DecodeUserClaims(token)
	if err != nil {
		return staticCreds{}, notCreds
	}
	if _, err := jwt.ParseDecoratedUserNKey(contents); err != nil {
		return staticCreds{}, notCreds
	}
	return staticCreds{origin: path, nkey: claims.Subject, publish: claims.Pub}, nil
}

func (c staticCreds) mayPublish(subject string) bool {
	allowed := len(c.publish.Allow) == 0 || channel.Allowed(c.publish.Allow, subject)
	return allowed && !channel.Allowed(c.publish.Deny, subject)
}

// link is a join link: cotal[s]://[token@ or user:pass@]host[:port]/space[?channel=a,b].
type link struct {
	server, space, channels value
	login                   login
	tls                     bool
}

// parseLink never quotes the link in an error, as it may hold a secret.
func parseLink(v value) (link, error) {
	parsed, err := url.Parse(v.text)
	// A /, ? or # in a login ends the host early, and the secret would be taken for a host and a space.
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "cotal" && parsed.Scheme != "cotals" ||
		strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.Fragment, "@") {
		return link{}, errors.New("not a join link; write it like cotal://[token@]host[:4222]/space[?channel=a,b], " +
			"with special characters in the login percent-encoded")
	}
	space := strings.Trim(parsed.Path, "/")
	if space == "" || strings.Contains(space, "/") {
		return link{}, errors.New("a join link names one space after the host, like cotal://host/demo")
	}
	port := parsed.Port()
	if port == "" {
		port = defaultPort
	}
	return link{
		server:   value{text: "nats://" + net.JoinHostPort(parsed.Hostname(), port), origin: v.origin},
		space:    value{text: space, origin: v.origin},
		channels: value{text: strings.Join(parsed.Query()["channel"], ","), origin: v.origin},
		login:    loginOf(parsed.User),
		tls:      parsed.Scheme == "cotals",
	}, nil
}
