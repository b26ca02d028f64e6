package rig

import (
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
