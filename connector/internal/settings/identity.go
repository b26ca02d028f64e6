package settings

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

const maxNameLength = 128

var lifecycleIDForm = regexp.MustCompile(`^[a-z0-9]{26,32}$`)

func (s *sources) identity(creds staticCreds) Identity {
	role := scalar(s.get("COTAL_ROLE"), s.file.fields["role"])
	if role.given() && !channel.IsToken(role.text) {
		s.refuse(role, "%q is not a role: use one word of letters, digits, - and _", role.text)
	}
	kind := scalar(s.get("COTAL_KIND"), s.file.fields["kind"], value{text: "agent"})
	if kind.text != "agent" && kind.text != "endpoint" {
		s.refuse(kind, "%q is not a kind: use agent or endpoint", kind.text)
	}
	uid := s.lifecycleID("COTAL_LIFECYCLE_UID")
	if uid == "" && creds.origin.given() {
		s.refuse(creds.origin, "creds are issued for one lifecycle; set COTAL_LIFECYCLE_UID to its uid")
	}
	return Identity{
		Space:       subjectToken(scalar(s.get("COTAL_SPACE"), s.link.space, value{text: "demo"}).text),
		Owner:       "local",
		Actor:       s.actor(creds),
		UID:         uid,
		Name:        s.name(),
		Role:        role.text,
		Kind:        kind.text,
		Description: scalar(s.file.fields["description"]).text,
		Tags:        s.file.fields["tags"].items(),
		Meta:        s.file.meta,
		Environment: s.get("COTAL_ENVIRONMENT").text,
	}
}

// completeAddress takes from the agent's folder what the launch has not given.
func (s *sources) completeAddress(loaded *Settings) {
	me := &loaded.Identity
	if me.Actor != "" && me.UID != "" {
		if s.flags.fresh {
			s.refuse(value{origin: "--fresh"}, "the launch gives both the id and the lifecycle uid, so nothing is left to mint; leave out one of the three")
		}
		return
	}
	kept := member{ID: NewID(), UID: NewID()}
	if len(s.problems) == 0 { // or the folder may be no folder at all
		var minted bool
		if kept, minted = s.member(loaded.OpenCode.Dir); minted {
			loaded.minted = &kept
		}
	}
	me.Actor, me.UID = cmp.Or(me.Actor, kept.ID), cmp.Or(me.UID, kept.UID)
}

func (s *sources) name() string {
	name := scalar(s.get("COTAL_NAME"), s.file.fields["name"])
	if !name.given() && s.link.server.given() {
		// A link is all that a person needs to join, and it carries no name.
		name = scalar(s.get("USER"), s.get("USERNAME"))
	}
	switch {
	case !name.given():
		s.refuse(value{origin: "COTAL_NAME"}, "not set; name the agent with it, with --name, or with an agent file")
	case utf8.RuneCountInString(name.text) > maxNameLength:
		s.refuse(name, "a name is at most %d characters long", maxNameLength)
	case !isFolderName(name.text):
		s.refuse(name, "%q cannot name the agent's folder: leave out slashes and control characters", name.text)
	}
	return name.text
}

func isFolderName(name string) bool {
	return name != "." && name != ".." && utf8.ValidString(name) &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

func isActor(id string) bool { return channel.IsToken(id) && !strings.Contains(id, "-") }

// actor is empty if the launch does not fix one.
func (s *sources) actor(creds staticCreds) string {
	id := s.get("COTAL_ID")
	switch {
	case !id.given():
		return creds.nkey
	case !isActor(id.text):
		s.refuse(id, "%q is not an actor id: use letters, digits and _ (no dash)", id.text)
	case creds.nkey != "" && id.text != creds.nkey:
		s.refuse(id, "the id must be the creds' public key, %s; set it to that, or leave it out", creds.nkey)
	}
	return id.text
}

func (s *sources) lifecycleID(variable string) string {
	id := s.get(variable)
	if id.given() && !lifecycleIDForm.MatchString(id.text) {
		s.refuse(id, "%q must be 26 to 32 lowercase letters and digits", id.text)
	}
	return id.text
}

// subjectToken makes a space's name fit into one segment of a subject.
func subjectToken(text string) string {
	return strings.Map(func(r rune) rune {
		if channel.IsTokenRune(r) {
			return r
		}
		return '_'
	}, text)
}
