package v2

import (
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/names"
)

// Routes lists the operations of 2.x.
func Routes() []api.Route { return table().Routes }

var table = sync.OnceValue(func() *api.Table[*Dialect] {
	return api.NewTable(names.Routes(2), map[string]handler{
		"server.info":          (*Dialect).info,
		"event.subscribe":      (*Dialect).events,
		"location.get":         inLocation((*Dialect).getLocation),
		"location.reload":      (*Dialect).reload,
		"debug.location.list":  (*Dialect).listLocations,
		"debug.location.evict": (*Dialect).evict,
		"project.list":         (*Dialect).listProjects,
		"config.get":           inLocation((*Dialect).getConfig),
		"plugin.list":          listing((*Dialect).listPlugins),
		"model.list":           loaded(listing((*Dialect).listModels)),
		"model.default":        loaded(listing((*Dialect).defaultModel)),
		"provider.list":        loaded(listing((*Dialect).listProviders)),
		"provider.get":         listing((*Dialect).getProvider),
		"agent.list":           loaded(listing((*Dialect).listAgents)),
		"agent.get":            listing((*Dialect).getAgent),
		"command.list":         listing((*Dialect).listCommands),
		"shell.list":           listing((*Dialect).listShells),
		"shell.output":         listing((*Dialect).readShell),
		"fs.list":              listing((*Dialect).listFiles),
		"rpc.call":             inLocation((*Dialect).callRPC),

		"skill.list":                       alwaysListing(`[]`),
		"integration.list":                 alwaysListing(`[]`),
		"reference.list":                   alwaysListing(`[]`),
		"mcp.list":                         alwaysListing(`[]`),
		"mcp.resource.catalog":             alwaysListing(`{"resources":[],"templates":[]}`),
		"vcs.get":                          alwaysListing(`{"branch":{}}`),
		"experimental.persistentPty.list":  (*Dialect).listTerminals,
		"experimental.migration.v1.status": (*Dialect).migrationStatus,

		"session.list":                (*Dialect).listSessions,
		"session.create":              (*Dialect).createSession,
		"session.active":              (*Dialect).activeSessions,
		"session.get":                 inSession((*Dialect).getSession),
		"session.update":              withBody((*Dialect).updateSession),
		"session.remove":              inSession((*Dialect).removeSession),
		"session.fork":                withBody((*Dialect).fork),
		"session.switchAgent":         bodyFirst((*Dialect).switchAgent),
		"session.switchModel":         bodyFirst((*Dialect).switchModel),
		"session.move":                bodyFirst((*Dialect).moveSession),
		"session.view":                bodyFirst((*Dialect).view),
		"session.environment":         bodyFirst((*Dialect).setEnvironment),
		"experimental.session.stats":  (*Dialect).stats,
		"experimental.session.import": (*Dialect).importSession,
		"experimental.session.export": inSession((*Dialect).export),
		"experimental.session.log":    inSession((*Dialect).log),

		"session.prompt":             located(withBody((*Dialect).prompt)),
		"session.synthetic":          located(withBody((*Dialect).addSynthetic)),
		"session.command":            located(withBody((*Dialect).runCommand)),
		"session.shell":              located(withBody((*Dialect).runUserShell)),
		"session.compact":            located(withBody((*Dialect).requestCompaction)),
		"session.generate":           located(withBody((*Dialect).generate)),
		"experimental.session.skill": located(withBody((*Dialect).activateSkill)),
		"session.inbox.list":         inSession((*Dialect).listInbox),
		"session.inbox.cancel":       inSession((*Dialect).cancelItem),
		"session.inbox.update":       bodyFirst((*Dialect).updateItem),
		"session.interrupt":          inSession((*Dialect).interrupt),
		"session.background":         inSession((*Dialect).background),
		"experimental.session.wait":  inSession((*Dialect).wait),

		"experimental.session.instructions.entry.list":   inSession((*Dialect).listEntries),
		"experimental.session.instructions.entry.put":    bodyFirst((*Dialect).putEntry),
		"experimental.session.instructions.entry.remove": inSession((*Dialect).removeEntry),

		"session.message.list":  inSession((*Dialect).listMessages),
		"session.message.get":   inSession((*Dialect).getMessage),
		"session.context":       inSession((*Dialect).listContext),
		"session.diff":          inSession((*Dialect).diff),
		"session.revert.stage":  located(withBody((*Dialect).stageRevert)),
		"session.revert.clear":  located(inSession((*Dialect).clearRevert)),
		"session.revert.commit": inSession((*Dialect).confirmRevert),

		"session.permission.list":   inSession((*Dialect).listPermissions),
		"session.permission.create": located(withBody((*Dialect).createPermission)),
		"session.permission.get":    located(inSession((*Dialect).getPermission)),
		"session.permission.reply":  located(withBody((*Dialect).replyPermission)),
		"permission.request.list":   listing((*Dialect).listRequests),
		"permission.saved.list":     inLocation((*Dialect).listSaved),
		"permission.saved.update":   (*Dialect).updateSaved,
		"permission.saved.remove":   (*Dialect).removeSaved,

		"form.list":           listing((*Dialect).listAllForms),
		"session.form.list":   (*Dialect).listForms,
		"session.form.create": ofOwner((*Dialect).createForm),
		"session.form.get":    onForm((*Dialect).getForm),
		"session.form.reply":  onForm((*Dialect).replyToForm),
		"session.form.cancel": onForm((*Dialect).dismissForm),
	}, map[string]string{
		"session.prompt":       control.AliasPrompt,
		"session.environment":  control.AliasEnvironment,
		"session.interrupt":    control.AliasAbort,
		"session.active":       control.AliasStatus,
		"session.message.list": control.AliasMessages,
	})
})

// since22 tells whether an operation first came with 2.2, as its line in the list says.
func since22(operation string) bool { return strings.Contains(names.Routes(2), " "+operation+" 2.2\n") }
