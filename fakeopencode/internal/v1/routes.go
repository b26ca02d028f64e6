package v1

import (
	_ "embed" // For the list of operations.
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
)

//go:embed operations.txt
var operations string

// Routes lists the operations of 1.x.
func Routes() []api.Route { return table().Routes }

var table = sync.OnceValue(func() *api.Table[*Dialect] {
	return api.NewTable(operations, map[string]handler{
		"global.health":    (*Dialect).health,
		"global.event":     (*Dialect).globalEvents,
		"event.subscribe":  inInstance((*Dialect).events),
		"instance.dispose": inInstance((*Dialect).disposeInstance),
		"config.get":       inInstance((*Dialect).getConfig),
		"config.providers": inInstance((*Dialect).configProviders),
		"provider.list":    inInstance((*Dialect).listProviders),

		"session.list":         inInstance((*Dialect).listSessions),
		"session.create":       inInstance((*Dialect).createSession),
		"session.status":       inInstance((*Dialect).sessionStatus),
		"session.get":          inSession((*Dialect).getSession),
		"session.update":       inSession((*Dialect).updateSession),
		"session.delete":       inSession((*Dialect).deleteSession),
		"session.children":     inSession((*Dialect).listChildren),
		"session.messages":     inSession((*Dialect).listMessages),
		"session.message":      inSession((*Dialect).getMessage),
		"session.prompt":       inSession((*Dialect).prompt),
		"session.prompt_async": inSession((*Dialect).promptAsync),
		"session.abort":        (*Dialect).abort,

		"permission.list":    inInstance((*Dialect).listPermissions),
		"permission.reply":   inInstance((*Dialect).replyPermission),
		"permission.respond": inSession((*Dialect).respondPermission),
	}, map[string]string{
		"session.prompt":       control.AliasPrompt,
		"session.prompt_async": control.AliasPrompt,
		"session.abort":        control.AliasAbort,
		"session.status":       control.AliasStatus,
		"session.messages":     control.AliasMessages,
	})
})
