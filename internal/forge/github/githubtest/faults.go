package githubtest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// Fault breaks one API request, and every later one with the same method and address.
type Fault struct {
	// Nth counts from 1, from the call to Fail.
	Nth int
	// AfterEffect lets each broken request do its work, and loses only the answer.
	AfterEffect bool
	// Status is 502 unless set.
	Status int
}

type faultState struct {
	Fault
	seen   int
	broken string
}

// Fail sets the one fault.
func (s *Server) Fail(fault Fault) {
	defer s.lock()()
	s.fault = faultState{Fault: fault}
}

// Heal ends the fault and any rate limit, and reports whether the fault was ever reached.
func (s *Server) Heal() (reached bool) {
	defer s.lock()()
	reached = s.fault.broken != ""
	s.fault, s.limit = faultState{}, RateLimit{}
	return reached
}

// RateLimit refuses a number of requests, however long their sender waits.
type RateLimit struct {
	Requests int
	// Route, if set, spares every other.
	Route string
	// Primary is the hourly limit, which tells its reset. A secondary limit sends
	// Retry-After, unless Wait is zero.
	Primary bool
	Wait    time.Duration
	// Status is 403 unless set.
	Status int
}

// Limit sets the one rate limit.
func (s *Server) Limit(limit RateLimit) {
	defer s.lock()()
	s.limit = limit
}

func (s *Server) withFaults(c *call, request Request, work func() answer) answer {
	now := time.Now().UTC()
	c.header.Set("Date", now.Format(http.TimeFormat))
	c.header.Set("X-RateLimit-Remaining", "999")
	c.header.Set("X-RateLimit-Reset", strconv.FormatInt(now.Add(time.Hour).Unix(), 10))

	if s.fault.seen++; s.fault.seen == s.fault.Nth {
		s.fault.broken = request.String()
	}
	if s.fault.broken == request.String() {
		if s.fault.AfterEffect {
			work()
		}
		status := cmp.Or(s.fault.Status, http.StatusBadGateway)
		return refuse(status, http.StatusText(status))
	}

	if s.limit.Requests == 0 || s.limit.Route != "" && s.limit.Route != request.Route {
		return work()
	}
	s.limit.Requests--
	status := cmp.Or(s.limit.Status, http.StatusForbidden)
	if s.limit.Primary {
		c.header.Set("X-RateLimit-Remaining", "0")
		c.header.Set("X-RateLimit-Reset", strconv.FormatInt(now.Add(s.limit.Wait).Unix(), 10))
		return refuse(status, "API rate limit exceeded")
	}
	if s.limit.Wait > 0 {
		c.header.Set("Retry-After", strconv.Itoa(int(s.limit.Wait.Seconds())))
	}
	return refuse(status, "You have exceeded a secondary rate limit.")
}
