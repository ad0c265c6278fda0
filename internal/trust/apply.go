package trust

import "fmt"

// WriteCode commits one patch that the requester approved. Nothing else grants it.
const WriteCode Capability = "write-code"

// Application is what is known of a patch that the requester approves.
type Application struct {
	// ID is empty unless the comment names one.
	ID string
	// Head is the commit for which Assay offered the patch, and is empty unless that offer's signature holds.
	Head string
	// SparesDefault is set when the patch would not go straight onto the default branch.
	SparesDefault bool
	// Unapplied is set when the patch has never been applied, and Unused when this
	// approval has left no attempt whose end is unknown.
	Unapplied, Unused bool
}

// PatchObstacle says why no approval could have a patch applied, if that is so.
func PatchObstacle(sameRepo, sparesDefault bool) string {
	switch {
	case !sameRepo:
		return "the change comes from a fork, and a branch of its commits here would run CI with this repository's secrets"
	case !sparesDefault:
		return "the commit would go straight onto the default branch"
	default:
		return ""
	}
}

// decideApplication takes no policy, so no setting lets anyone else approve.
func decideApplication(f Facts) Decision {
	const afresh = "Comment `/review` or `/update_changelog` again for a new offer."

	a := f.Application
	switch obstacle := PatchObstacle(f.SameRepo, a.SparesDefault); {
	case f.Trigger != Commanded || !f.Requester.maintains():
		return reply("only a person with write permission can approve a patch", "A maintainer can comment `/apply ID`.")
	case a.ID == "":
		return reply("`/apply` takes one whole id, and nothing else", "Copy the command from the comment that shows the patch.")
	case !f.SameRepo, a.Head != "" && obstacle != "":
		return reply(obstacle, "Make the edit by hand.")
	case a.Head == "":
		return reply(fmt.Sprintf("no offer here has the id `%s`, or its comment was edited, or it was signed with another key", a.ID), afresh)
	case !a.Unapplied:
		return reply(fmt.Sprintf("patch `%s` has been applied already, and an approval works once", a.ID), "Assay's earlier reply says where it went.")
	case a.Head != f.Head:
		return reply(fmt.Sprintf("patch `%s` was made for `%.7s`, which is no longer the head", a.ID, a.Head), afresh)
	case !a.Unused:
		return reply("this approval has been used, by a run that did not say how it ended", fmt.Sprintf("If the patch is not there, comment `/apply %s` again.", a.ID))
	default:
		return Decision{Outcome: Apply, Reason: fmt.Sprintf("%s approved patch %s", f.Requester.Login, a.ID), Grant: granting(WriteCode, Answer)}
	}
}
