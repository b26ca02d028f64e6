package v1

import (
	"maps"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/names"
)

// Routes lists the operations of 1.x.
func Routes() []api.Route { return table().Routes }

var table = sync.OnceValue(func() *api.Table[*Dialect] {
	handlers := serverRoutes()
	maps.Copy(handlers, sessionRoutes())
	maps.Copy(handlers, previewRoutes())
	return api.NewTable(names.Routes(1), handlers, map[string]string{
		"session.prompt":       control.AliasPrompt,
		"session.prompt_async": control.AliasPrompt,
		"session.abort":        control.AliasAbort,
		"session.status":       control.AliasStatus,
		"session.messages":     control.AliasMessages,
	})
})

func serverRoutes() map[string]handler {
	return map[string]handler{
		"global.health":        (*Dialect).health,
		"global.event":         (*Dialect).globalEvents,
		"global.dispose":       (*Dialect).disposeEverything,
		"global.config.get":    (*Dialect).getGlobalConfig,
		"global.config.update": (*Dialect).updateGlobalConfig,
		"app.log":              (*Dialect).log,

		"event.subscribe":  inInstance((*Dialect).events),
		"instance.dispose": inInstance((*Dialect).disposeInstance),
		"config.get":       inInstance((*Dialect).getConfig),
		"config.update":    toInstance((*Dialect).updateConfig),
		"config.providers": inInstance((*Dialect).configProviders),
		"provider.list":    inInstance((*Dialect).listProviders),
		"app.agents":       inInstance((*Dialect).listAgents),
		"app.skills":       inInstance((*Dialect).listSkills),
		"command.list":     inInstance((*Dialect).listCommands),
		"tool.ids":         inInstance((*Dialect).listToolIDs),
		"path.get":         inInstance((*Dialect).paths),
		"project.current":  inInstance((*Dialect).currentProject),
		"project.list":     inInstance((*Dialect).listProjects),

		"project.directories":           always(`[]`),
		"provider.auth":                 always(`{}`),
		"vcs.get":                       always(`{"branch":null,"default_branch":null}`),
		"lsp.status":                    always(`[]`),
		"formatter.status":              always(`[]`),
		"mcp.status":                    always(`{}`),
		"experimental.resource.list":    always(`{}`),
		"experimental.workspace.list":   always(`[]`),
		"experimental.workspace.status": always(`[]`),
		"experimental.capabilities.get": always(`{"backgroundSubagents":false}`),
		"experimental.console.get":      always(`{"consoleManagedProviders":[],"switchableOrgCount":0}`),

		"tui.showToast":      toInstance((*Dialect).showToast),
		"tui.appendPrompt":   toInstance((*Dialect).appendPrompt),
		"tui.selectSession":  toInstance((*Dialect).selectSession),
		"tui.executeCommand": toInstance((*Dialect).executeCommand),
		"tui.publish":        toInstance((*Dialect).publishToTUI),
		"tui.openHelp":       tuiCommand("help.show"),
		"tui.openSessions":   tuiCommand("session.list"),
		"tui.openThemes":     tuiCommand("session.list"), // So it is in OpenCode.
		"tui.openModels":     tuiCommand("model.list"),
		"tui.submitPrompt":   tuiCommand("prompt.submit"),
		"tui.clearPrompt":    tuiCommand("prompt.clear"),
	}
}

func sessionRoutes() map[string]handler {
	return map[string]handler{
		"session.list":              inInstance((*Dialect).listSessions),
		"experimental.session.list": inInstance((*Dialect).listAllSessions),
		"session.create":            inInstance((*Dialect).createSession),
		"session.status":            inInstance((*Dialect).sessionStatus),
		"session.get":               inSession((*Dialect).getSession),
		"session.update":            toSession((*Dialect).updateSession),
		"session.delete":            inSession((*Dialect).deleteSession),
		"session.children":          inSession((*Dialect).listChildren),
		"session.todo":              inSession((*Dialect).listTodos),
		"session.fork":              inSession((*Dialect).fork),
		"session.revert":            toSession((*Dialect).revert),
		"session.unrevert":          inSession((*Dialect).unrevert),

		"session.prompt":       toSession((*Dialect).prompt),
		"session.prompt_async": toSession((*Dialect).promptAsync),
		"session.command":      toSession((*Dialect).command),
		"session.init":         toSession((*Dialect).initProject),
		"session.shell":        toSession((*Dialect).shell),
		"session.summarize":    toSession((*Dialect).summarize),
		"session.abort":        (*Dialect).abort,
		// Nothing can be sent to the background while that capability is off.
		"experimental.session.background": always(`false`),

		"session.messages":      inSession((*Dialect).listMessages),
		"session.message":       (*Dialect).getMessage,
		"session.diff":          (*Dialect).listDiffs,
		"session.deleteMessage": inSession((*Dialect).deleteMessage),
		"part.delete":           inSession((*Dialect).deletePart),
		"part.update":           toSession((*Dialect).updatePart),

		"permission.list":    inInstance((*Dialect).listPermissions),
		"permission.reply":   toInstance((*Dialect).replyPermission),
		"permission.respond": toSession((*Dialect).respondPermission),
		"question.list":      inInstance((*Dialect).listQuestions),
		"question.reply":     toInstance((*Dialect).replyQuestion),
		"question.reject":    inInstance((*Dialect).rejectQuestion),
	}
}
