package githubtest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Delivery is an event on its way to a webhook.
type Delivery struct {
	Event
	ID string
}

// NewDelivery gives an event an id of its own.
func NewDelivery(event Event) Delivery { return Delivery{event, rand.Text()} }

// Request is what GitHub would send.
func (d Delivery) Request(ctx context.Context, address, secret string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(d.Payload))
	if err != nil {
		panic(err)
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Payload)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", d.Name)
	request.Header.Set("X-GitHub-Delivery", d.ID)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	return request
}

// webhook is the App's, with the attempts that GitHub lists for it, oldest first.
type webhook struct {
	address, secret string
	attempts        []attempt
	sending         sync.WaitGroup
}

type attempt struct {
	Delivery
	id     int64
	at     time.Time
	status int
}

// Hook says where deliveries go from now on.
func (s *Server) Hook(address, secret string) {
	defer s.lock()()
	s.webhook.address, s.webhook.secret = address, secret
}

// Send makes one attempt at a delivery, and returns its status: 0 if there was no answer.
func (s *Server) Send(d Delivery) (status int) {
	unlock := s.lock()
	request := d.Request(s.t.Context(), s.webhook.address, s.webhook.secret)
	unlock()
	if response, err := http.DefaultClient.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // Only the status counts.
		response.Body.Close()
		status = response.StatusCode
	}
	s.Attempted(d, status, time.Now())
	return status
}

// Attempted lists an attempt without making it. Call it in the order of time.
func (s *Server) Attempted(d Delivery, status int, at time.Time) {
	defer s.lock()()
	s.webhook.attempts = append(s.webhook.attempts, attempt{d, s.nextID(), at, status})
}

// AwaitRedeliveries returns once those that were asked for have been attempted.
func (s *Server) AwaitRedeliveries() { s.webhook.sending.Wait() }

// listAttempts pages by a cursor, newest first.
func (s *Server) listAttempts(c *call) answer {
	size, _ := strconv.Atoi(c.FormValue("per_page"))
	from, err := strconv.ParseInt(c.FormValue("cursor"), 36, 64)
	listed := []object{}
	for _, a := range slices.Backward(s.webhook.attempts) {
		if err == nil && a.id > from {
			continue
		}
		if len(listed) == min(max(size, 30), 100) {
			c.header.Set("Link", fmt.Sprintf(`<%s%s?per_page=%d&cursor=%s>; rel="next"`, s.URL, c.URL.Path, size, strconv.FormatInt(a.id, 36)))
			break
		}
		var payload struct{ Action *string }
		_ = json.Unmarshal(a.Payload, &payload) // An event without an action is listed with null.
		listed = append(listed, object{
			"id": a.id, "guid": a.ID, "delivered_at": a.at.UTC().Truncate(time.Second), "status_code": a.status, "event": a.Name, "action": payload.Action,
		})
	}
	return answer{body: listed}
}

// redeliver answers first, as GitHub does.
func (s *Server) redeliver(c *call) answer {
	at := slices.IndexFunc(s.webhook.attempts, func(a attempt) bool { return a.id == c.id("delivery_id") })
	if at < 0 {
		return notFound
	}
	d := s.webhook.attempts[at].Delivery
	s.webhook.sending.Go(func() { s.Send(d) })
	return answer{http.StatusAccepted, object{}}
}
