package journal

// The types of entries about jobs, and about text for agents.
var (
	JobCreated     = define("job.created")
	JobUpdated     = define("job.updated")
	JobRemoved     = define("job.removed")
	JobStarted     = define("job.started")
	JobAsked       = define("job.asked")
	JobFinished    = define("job.finished")
	JobRescheduled = define("job.rescheduled")

	MessageQueued       = define("message.queued")
	MessageAcknowledged = define("message.acknowledged")
	MessageExpired      = define("message.expired")
)
