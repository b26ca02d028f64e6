package rig

import (
	"slices"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// Grant lists the channels, or patterns of them, that a seat may read and post on.
// Its own event channel is always granted.
type Grant struct{ Read, Post []string }

// UseCreds gives a seat that has not started an nkey, and creds that deny all but
// Cotal's grant for an agent. It provisions the seat's consumers.
// Each step outside the grant is then a Denied entry in the history.
func (s *Seat) UseCreds(grant Grant) {
	user := must(nkeys.CreateUser())
	s.Actor = must(user.PublicKey())
	grant.Post = append(slices.Clip(grant.Post), "events."+s.Principal())
	token := authority().admit(user, jwt.Permissions{
		Pub: jwt.Permission{Allow: s.mayPublish(grant)},
		Sub: jwt.Permission{Allow: s.maySubscribe(grant)},
	})
	s.Env["COTAL_CREDS"] = s.WriteFile("seat.creds", string(must(jwt.FormatUserConfig(token, must(user.Seed())))))
	s.Env["COTAL_ALLOW_SUBSCRIBE"], s.Env["COTAL_ALLOW_PUBLISH"] = strings.Join(grant.Read, ","), strings.Join(grant.Post, ",")
	s.Provision()
}

func (s *Seat) mayPublish(grant Grant) []string {
	const api = "$JS.API."
	me, caller := s.Principal(), s.Principal()+"."+s.UID+".*"
	history := ChatStream + "." + s.consumer("chathist")
	allowed := []string{
		Prefix + ".inst.*.*." + me, Prefix + ".svc.*." + me, PresencePrefix + me, Prefix + ".ctl.delivery." + me,
		api + "INFO", api + "STREAM.INFO." + ChatStream, api + "DIRECT.GET.EPC_" + Space + ".>", "$JS.FC.>",
		api + "CONSUMER.INFO." + history, api + "CONSUMER.MSG.NEXT." + history, api + "CONSUMER.DELETE." + history,
	}
	for _, rail := range []string{".ep.one.manager", ".ep.inst.manager.*"} {
		allowed = append(allowed, Prefix+rail+".describe."+caller, Prefix+rail+".*.self."+caller)
	}
	for _, channel := range grant.Post {
		allowed = append(allowed, Prefix+".chat."+me+"."+channel)
	}
	for _, channel := range grant.Read {
		allowed = append(allowed, api+"CONSUMER.CREATE."+history+"."+Prefix+".chat.*.*."+channel)
	}
	for _, bucket := range []string{"KV_" + PresenceBucket, "KV_" + ChannelsBucket} {
		for _, call := range []string{"STREAM.INFO.", "STREAM.MSG.GET.", "DIRECT.GET.", "CONSUMER.*.", "CONSUMER.MSG.NEXT."} {
			allowed = append(allowed, api+call+bucket, api+call+bucket+".>")
		}
	}
	durables := []string{DMStream + "." + s.consumer("dm"), "DLV_" + Space + "." + s.consumer("dlv")}
	if s.Role != "" {
		durables = append(durables, TaskStream+".svc_"+s.Role)
		allowed = append(allowed, api+"STREAM.INFO."+TaskStream)
	}
	for _, durable := range durables {
		// An ack's subject has a short form, and a long one with a domain and an account.
		allowed = append(allowed, api+"CONSUMER.INFO."+durable, api+"CONSUMER.MSG.NEXT."+durable, "$JS.ACK."+durable+".>", "$JS.ACK.*.*."+durable+".>")
	}
	return allowed
}

func (s *Seat) maySubscribe(grant Grant) []string {
	allowed := []string{
		"_INBOX_" + s.Actor + ".>",
		Prefix + ".ep.reply.*.*.*." + s.Principal() + "." + s.UID + ".*",
		Prefix + ".ctl.delivery." + s.Principal() + ".reply.*",
	}
	for _, channel := range grant.Read {
		allowed = append(allowed, Prefix+".chat.*.*."+channel)
	}
	return allowed
}
