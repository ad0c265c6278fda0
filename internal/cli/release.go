package cli

// ActionAddress is the Action that belongs to this release, as owner/repo@commit.
// The release build sets it. In any other build it is empty.
var ActionAddress string
