//go:build linux

package e2e

var innerEdges = []innerEdge{
	{"All changed paths together", "git", "FoldersThatMultiplyAreRefusedBeforeGitComparesThem", "maxListingBytes"},
	{"What one run fetches", "git", "GitIsStoppedAtALimit", "maxFetchBytes maxFetchTime"},
	{"Folders above a file", "command/reading", "ThePolicyIsAskedOnlySoDeep", "policyDepth"},
	{"A workflow with its aliases written out", "rule", "AWorkflowThatCannotBeCheckedIsAFailure", "maxExpandedBytes"},
	{"One rule's findings of one severity in a file", "rule", "FindingsAreCappedWithoutLosingABlocker", "maxFindings"},
	{"Text that is searched closely for credentials", "secret", "AScanThatStopsIsAnError", "maxSearchBytes"},

	{"One sibling's file", "outside", "ASiblingsFilesComeFromItsDefaultBranchWithinLimits", "siblingBytes"},
	{"Linked issues", "background", "TwoLinkedIssuesAreRead", "maxLinkedIssues"},
	{"Maintainers' comments", "background", "OnlyMaintainersLastCommentsAreRead", "maxComments"},
	{"Failing checks", "background", "LogsAreFewAndMaskedBeforeTheyAreCut", "maxLogs maxLogBytes"},
	{"Issues that a model looks up", "background", "IssuesOnDemand", "maxThreads"},
	{"A finding's checks", "evidence", "ChecksAreBounded EvidenceDropsOnlyWhatItContradicts", "MostEvidence MostCheckBytes mostRuns"},
	{"Findings that get a second look", "command/refute", "FindingsAreBatchedAndBounded", "mostFindings"},
	{"A patch", "patch", "Refusals", "MaxEdits MaxFiles MaxText maxDiff maxFileBytes"},
	{"Arrows in a diagram", "safetext", "FlowchartIsBounded", "MaxArrows"},
	{"Text that is posted", "safetext", "OversizeInputIsCutAndSaysSo", "maxInline maxProse maxCodeBlock"},

	{"Calls in one turn", "model", "ToolsContract", "mostCallsInATurn"},
	{"A tool's arguments", "tool", "WhatTheToolsShow", "maxArgumentBytes"},
	{"`grep_repo`", "tool", "WhatTheToolsShow", "maxPatternBytes maxMatches"},
	{"A tool's result", "tool", "LongResultsSayThatTheyAreCut ALongDefinitionAndManyUsesAreCut", "maxResultBytes maxPaths maxDefinitionLines maxReferences"},
	{"One search", "git", "ASearchPassesOverWhatIsPastItsLimits", "maxSearchFiles MaxSearchFileBytes maxSearchBytes"},
	{"What searches fetch", "git", "ARemoteSearchFetchesOneCappedBatch", "maxSearchFetchFiles maxSearchFetchBytes"},
	{"Tools from MCP servers", "tool/mcp", "ToolsPastTheLimitsAreLeftOutWithANote", "maxTools maxSchemaBytes"},
	{"Calls to them in a review", "tool", "NoSecretIsSentOutside", "maxExtraCalls"},
	{"An MCP server's answer", "tool/mcp", "ResultsAreBoundedMaskedText", "maxResponseBytes"},

	{"A checker's `timeout_s`", "check", "ATimeoutHasADefaultAndACeiling", "MaxTimeout"},
	{"A span, with `--enable-c2lite`", "check/text", "AFuzzySearchIsBounded", "maxFuzzyBytes"},
	{"Parsing one file", "syntax", "AHangingChildIsReplaced ConfinementDeniesFilesNetworkAndMemory", "MaxTime maxAllocated"},
	{"Reading SQLite or Parquet", "check/data", "AParquetFileCannotTakeAllMemory AnEndlessFileIsStopped", "maxChildBytes maxSpoolBytes"},
	{"A `shell:` command", "check/execute", "BadProgramsAreRefused", "maxCommandBytes"},
	{"All of a sandbox's processes", "sandbox", "GreedEndsTheCommand", "MemoryBytes Processes DiskBytes OutputBytes"},
	{"The sandbox's copy", "git", "ACopyIsBounded", "maxCopyBytes maxCopyFiles"},

	{"One recheck", "warrant/recheck", "WhatIsNotReachedIsErrored ClaimsPastTheLimitShareOneEntry", "Sidecars Bytes Claims Time"},
	{"Claims in a JSON report", "command/claims", "AReportListsWhatMattersMostOfTooManyClaims", "mostListed"},
	{"Imports that a test's watch follows", "warrant/seal", "FollowingImportsStopsAndSaysSo", "maxImports"},
	{"A checkout's events", "warrant/index", "TheLogSurvivesACrashAndStaysBounded", "maxLogBytes"},
	{"An audit record", "audit", "EveryStringIsMaskedAndThenBounded AppendFailsUnlessTheRecordIsKept", "maxStringBytes maxLineBytes"},

	{"A pull request's address", "forge/all", "WhatIsNoAddressIsRefusedAndNotRepeated", "maxAddressBytes"},
	{"One answer of a forge", "forge/rest", "ASuccessIsJSONUnlessItMayBeOtherwise EachAttemptHasATimeLimit", "maxResponseBytes requestTimeout"},
	{"A forge's rate limit", "forge/github", "RateLimitsAreWaitedOut", "../rest.maxLimitRetries ../rest.maxLimitWait"},
	{"A list on GitHub", "forge/github", "ALinkHeaderSaysOnlyThatThereIsMore", "maxPages*pageSize maxRecentPages*pageSize"},
	{"A job's log on GitHub", "forge/github", "WhereALogMayLie", "maxLogBytes"},
	{"A list on GitLab", "forge/gitlab", "AListPastItsLimitIsAnError", "maxPages*pageSize maxRecentPages*pageSize"},
	{"GitLab's merge requests that changed lately", "forge/gitlab", "AListPastItsLimitIsAnError", "maxRecentMergeRequests"},
	{"A list on Gitea", "forge/gitea", "AListPastItsLimitIsAnError", "maxPages"},
	{"Gitea's reviews with comments", "forge/gitea", "ReviewsPastTheLimitAreAnError", "maxReviews"},

	{"Bodies in flight", "server", "HugeBodiesShareABoundAndLeaveRoomForUsualOnes", "poolBytes usualBodyBytes poolBytes"},
	{"Strangers' deliveries that wait", "server/queue", "StrangersHaveACapOnTheirBacklog", "mostStrangersInRepo mostStrangersOnPull"},
	{"Findings in the history of a run", "server/history", "ARowIsMaskedAndBounded", "mostFindings proseBytes"},
	{"Packs in the git cache", "git", "PacksAreBoundedInNumber", "maxPacksPerRepository"},
	{"Servers that share a cache's folder", "git", "OnlySoManyServersShareAFolder", "maxSlots"},
}
