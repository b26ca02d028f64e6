package v2

import (
	_ "embed" // For the list of operations.
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
)

//go:embed operations.txt
var operations string

// Routes lists the operations of 2.x.
func Routes() []api.Route { return table().Routes }

var table = sync.OnceValue(func() *api.Table[*Dialect] {
	return api.NewTable(operations, map[string]handler{
		"server.info":     (*Dialect).info,
		"event.subscribe": (*Dialect).events,
		"location.get":    inLocation((*Dialect).getLocation),
		"location.reload": (*Dialect).reload,
		"config.get":      inLocation((*Dialect).getConfig),
		"plugin.list":     listing((*Dialect).listPlugins),
		"model.list":      loaded(listing((*Dialect).listModels)),
		"model.default":   loaded(listing((*Dialect).defaultModel)),

		"session.list":              (*Dialect).listSessions,
		"session.create":            (*Dialect).createSession,
		"session.active":            (*Dialect).activeSessions,
		"session.get":               inSession((*Dialect).getSession),
		"session.update":            withBody((*Dialect).updateSession),
		"session.remove":            inSession((*Dialect).removeSession),
		"session.switchModel":       withBody((*Dialect).switchModel),
		"session.environment":       withBody((*Dialect).setEnvironment),
		"session.prompt":            withBody((*Dialect).prompt),
		"session.inbox.list":        inSession((*Dialect).listInbox),
		"session.inbox.cancel":      inSession((*Dialect).cancelItem),
		"session.interrupt":         inSession((*Dialect).interrupt),
		"experimental.session.wait": inSession((*Dialect).wait),
		"session.message.list":      inSession((*Dialect).listMessages),
		"session.context":           inSession((*Dialect).listContext),

		"session.permission.list":  inSession((*Dialect).listPermissions),
		"session.permission.reply": withBody((*Dialect).replyPermission),
	}, map[string]string{
		"session.prompt":       control.AliasPrompt,
		"session.environment":  control.AliasEnvironment,
		"session.interrupt":    control.AliasAbort,
		"session.active":       control.AliasStatus,
		"session.message.list": control.AliasMessages,
	})
})
