// Package catalogue holds the built-in scenarios, a file for each topic.
// What more than one file stages is in the staging files.
package catalogue

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// All lists the scenarios, each once for each of its lines.
func All() []suite.Scenario {
	return suite.OnEachLine(slices.Concat(
		meshJoin, meshAuth, meshReconnect, meshAddress,
		batchInbox, batchOutcomes, batchRenewal, batchEnds, batchSession, batchSize, batchFailure, batchIntake,
		onceTasks, attentionModes, attentionWake, channels, presences, meshTools, sessions, stopping, stopControl,
		launchVersion, launchConfig, launchSettings, launchRecords, launchSignals, launchTUI, launchPassword, launchUnsupported, launchLeftovers,
		modelsCatalog, modelsChoice,
		eventsRuns, eventsOrder, eventsDurable, eventsArming,
		environments, mcpxPlugin, mcpxDaemons,
	)...)
}
