package rig

import (
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// TokenBroker describes a broker that admits one token.
func TokenBroker(token string) BrokerSpec {
	return BrokerSpec{Configure: func(o *server.Options) { o.Authorization = token }, Login: []nats.Option{nats.Token(token)}}
}

// PasswordBroker describes a broker that admits one user.
func PasswordBroker(user, password string) BrokerSpec {
	return BrokerSpec{
		Configure: func(o *server.Options) { o.Username, o.Password = user, password },
		Login:     []nats.Option{nats.UserInfo(user, password)},
	}
}

// CredsBroker describes a broker under static auth, which admits a seat only after [Seat.UseCreds].
func CredsBroker() BrokerSpec {
	return BrokerSpec{
		Configure: func(o *server.Options) { authority().configure(o) },
		Login:     []nats.Option{func(o *nats.Options) error { return authority().admin(o) }},
	}
}

// issuer is an operator with a system account and the space's account.
type issuer struct {
	operator *jwt.OperatorClaims
	// accounts holds each account's JWT by its public key.
	accounts map[string]string
	space    nkeys.KeyPair
	admin    nats.Option
}

// authority is minted once per process, and none of its keys is ever stored.
var authority = sync.OnceValue(func() *issuer {
	operator := must(nkeys.CreateOperator())
	i := &issuer{accounts: map[string]string{}, space: must(nkeys.CreateAccount())}

	system := jwt.NewAccountClaims(must(must(nkeys.CreateAccount()).PublicKey()))
	space := jwt.NewAccountClaims(must(i.space.PublicKey()))
	space.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	for _, account := range []*jwt.AccountClaims{system, space} {
		i.accounts[account.Subject] = must(account.Encode(operator))
	}
	claims := jwt.NewOperatorClaims(must(operator.PublicKey()))
	claims.SystemAccount = system.Subject
	i.operator = must(jwt.DecodeOperatorClaims(must(claims.Encode(operator))))

	admin := must(nkeys.CreateUser())
	i.admin = nats.UserJWTAndSeed(i.admit(admin, jwt.Permissions{}), string(must(admin.Seed())))
	return i
})

func (i *issuer) configure(options *server.Options) {
	resolver := &server.MemAccResolver{}
	for key, token := range i.accounts {
		check(resolver.Store(key, token))
	}
	options.MaxControlLine = 64 << 10 // a login carries its whole grant
	options.TrustedOperators, options.SystemAccount, options.AccountResolver = []*jwt.OperatorClaims{i.operator}, i.operator.SystemAccount, resolver
}

func (i *issuer) admit(user nkeys.KeyPair, permissions jwt.Permissions) (token string) {
	claims := jwt.NewUserClaims(must(user.PublicKey()))
	claims.Permissions = permissions
	return must(claims.Encode(i.space))
}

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
