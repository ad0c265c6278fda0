package gitlabtest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Fault breaks API requests. The zero value breaks every one with 502.
type Fault struct {
	// Route and Holding, if set, spare every other route, and every body without that text.
	Route, Holding string
	// Times, if set, is how many break.
	Times int
	// AfterEffect lets each broken request do its work, and loses only the answer.
	AfterEffect bool
	// Status 429 is a rate limit, which lasts for Wait.
	Status int
	Wait   time.Duration
}

type faultState struct {
	*Fault
	seen int
}

// Fail sets the one fault.
func (s *Server) Fail(fault Fault) {
	defer s.lock()()
	s.fault = faultState{Fault: &fault}
}

// Heal ends the fault, and reports whether it was ever reached.
func (s *Server) Heal() (reached bool) {
	defer s.lock()()
	reached = s.fault.seen > 0
	s.fault = faultState{}
	return reached
}

func (s *Server) withFaults(c *call, request Request, work func() answer) answer {
	f := &s.fault
	if f.Fault == nil || cmp.Or(f.Route, request.Route) != request.Route || !strings.Contains(request.Body, f.Holding) {
		return work()
	}
	if f.seen++; f.Times > 0 && f.seen > f.Times {
		return work()
	}
	if f.AfterEffect {
		work()
	}
	status := cmp.Or(f.Status, http.StatusBadGateway)
	if status == http.StatusTooManyRequests {
		c.header.Set("Retry-After", strconv.Itoa(int(f.Wait.Seconds())))
		c.header.Set("RateLimit-Remaining", "0")
		c.header.Set("RateLimit-Reset", strconv.FormatInt(time.Now().Add(f.Wait).Unix(), 10))
		return answer{status, "Retry later\n"}
	}
	return refuse(status, strconv.Itoa(status)+" "+http.StatusText(status))
}
