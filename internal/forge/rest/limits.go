package rest

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"assay/internal/forge"
)

const (
	maxLimitRetries = 3
	firstLimitWait  = time.Minute
	maxLimitWait    = 5 * time.Minute
)

func (s Service) isRateLimit(resp *http.Response, body []byte) bool {
	return resp.StatusCode == http.StatusTooManyRequests || s.LimitsAsForbidden && resp.StatusCode == http.StatusForbidden &&
		(resp.Header.Get("Retry-After") != "" || isSpent(resp.Header) || bytes.Contains(body, []byte("rate limit")))
}

func isSpent(header http.Header) bool { return header.Get("X-RateLimit-Remaining") == "0" }

func limitWait(header http.Header, earlier int) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	text := header.Get("RateLimit-Reset")
	if text == "" && isSpent(header) {
		text = header.Get("X-RateLimit-Reset")
	}
	reset, err := strconv.ParseUint(text, 10, 33)
	if err != nil {
		return firstLimitWait << earlier
	}
	// A proxy may give the seconds that are left, where a forge gives a time.
	if reset <= 24*60*60 {
		return time.Duration(reset+1) * time.Second
	}
	// The reset is by the forge's clock, in whole seconds.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(time.Unix(int64(reset)+1, 0).Sub(now), time.Second)
}

func (t transport) limitError(pause time.Duration) error {
	remedy := fmt.Sprintf("try again in %v", pause.Round(time.Second))
	if t.token == "" {
		remedy += ", or set " + t.TokenName + " for a higher limit"
	}
	return &forge.OutageError{Err: fmt.Errorf("%s's rate limit is used up; %s", t.Name, remedy), Wait: pause}
}
