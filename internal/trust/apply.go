package trust

// Application is what is known of a patch that the requester approves.
type Application struct{}

func decideApplication(Facts) Decision { return Decision{} }
