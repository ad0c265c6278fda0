package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/run"
	"assay/internal/server/queue"
)

// storeTimeout leaves time to answer within the ten seconds that GitHub and GitLab wait.
const storeTimeout = 5 * time.Second

// An outcome is what became of a request. Its name labels metrics.
type outcome struct {
	name   string
	status int
}

var (
	queued      = outcome{"queued", http.StatusAccepted}
	ignored     = outcome{"ignored", http.StatusOK}
	repeated    = outcome{"repeated", http.StatusOK}
	malformed   = outcome{"malformed", http.StatusBadRequest}
	unsigned    = outcome{"unsigned", http.StatusUnauthorized}
	otherOwner  = outcome{"other_owner", http.StatusForbidden}
	notServed   = outcome{"not_served", http.StatusNotFound}
	tooSlow     = outcome{"too_slow", http.StatusRequestTimeout}
	tooLarge    = outcome{"too_large", http.StatusRequestEntityTooLarge}
	crowded     = outcome{"crowded", http.StatusTooManyRequests}
	busy        = outcome{"busy", http.StatusServiceUnavailable}
	storeFailed = outcome{"not_stored", http.StatusServiceUnavailable}

	outcomes = []outcome{queued, ignored, repeated, malformed, unsigned, otherOwner, tooSlow, tooLarge, crowded, busy, storeFailed}
)

func (s *server) intake(f all.Kind) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		result, text := s.receive(f, r)
		if result.status >= http.StatusBadRequest {
			w.Header().Set("Connection", "close") // Or the answer would wait for the rest of the body.
		}
		s.metrics.delivered(string(f.Name), result, time.Since(began))
		say(w, result.status, text)
	}
}

// receive logs only what was signed, so that nobody else can fill the log.
func (s *server) receive(f all.Kind, r *http.Request) (outcome, string) {
	if !s.serves(f.Name) {
		return notServed, fmt.Sprintf("this server is not set up for %s; it needs that forge's address and credential", f.Name)
	}
	holds, err := f.Proof(r.Header)
	if err != nil {
		return unsigned, err.Error()
	}
	body, release, err := s.bodies.read(r.Body, r.ContentLength)
	defer release()
	if err != nil {
		return s.unread(err)
	}
	if !slices.ContainsFunc(s.secrets.webhook(f.Name, time.Now()), func(secret string) bool { return holds(body, secret) }) {
		return unsigned, "the signature is wrong; the webhook and the server must have the same secret"
	}

	hook, err := f.ReadWebhook(r.Header, body)
	d := queue.Delivery{Forge: string(f.Name), ID: hook.ID, Event: hook.Event, Member: hook.Member}
	result, text, job := malformed, "", jobID(f, body)
	if err == nil {
		result, text, err = s.admit(r.Context(), d, job)
	} else {
		text = s.secrets.mask(err.Error())
	}
	attrs, level := append(attrsOf(d, job), slog.String("delivery", d.ID), slog.String("outcome", result.name)), slog.LevelInfo
	if err != nil {
		attrs, level = append(attrs, slog.Any("error", err)), slog.LevelError
	}
	s.log.LogAttrs(r.Context(), level, "delivery", attrs...)
	return result, text
}

func (s *server) serves(name config.ForgeName) bool { return slices.Contains(s.settings.Forges, name) }

func (s *server) allows(d queue.Delivery) bool {
	return s.Host.On(config.ForgeName(d.Forge)).Server.Owners.Allow(d.Event.Repo)
}

func attrsOf(d queue.Delivery, job string) []slog.Attr {
	return []slog.Attr{
		slog.String("forge", d.Forge), slog.String("job", job), slog.String("event", d.Event.Name),
		slog.String("repo", d.Event.Repo), slog.Int("number", d.Event.Number),
	}
}

func (s *server) unread(err error) (outcome, string) {
	switch failure, ok := errors.AsType[net.Error](err); {
	case errors.Is(err, errTooLarge):
		return tooLarge, err.Error()
	case errors.Is(err, errNoRoom):
		s.askForMissed()
		return busy, err.Error()
	case ok && failure.Timeout():
		return tooSlow, fmt.Sprintf("the body did not arrive within %v", s.settings.ReadTimeout)
	default:
		return malformed, "the body was cut short"
	}
}

func (s *server) admit(ctx context.Context, d queue.Delivery, job string) (_ outcome, text string, _ error) {
	if d.Event.Repo != "" && !s.allows(d) {
		return otherOwner, "this repository's owner is not among the server's allowed_owners", nil
	}
	// The replay of so old a comment could no longer be told from its first delivery.
	forgotten := d.Event.Kind == forge.Commented && time.Since(d.Event.At) > s.settings.Retention
	result, text := queued, "queued"
	if !run.Asks(d.Event) || forgotten {
		result, text, d.Event = ignored, "this event asks for nothing", forge.Event{Name: d.Event.Name, Repo: d.Event.Repo}
	} else {
		d.ID, d.Alias = job, d.ID
	}

	// A sender that stops waiting has still delivered.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	switch fresh, err := s.queue.Accept(ctx, d); {
	case errors.Is(err, queue.ErrBusy):
		return crowded, err.Error(), nil
	case errors.Is(err, queue.ErrInvalid):
		return malformed, err.Error(), err
	case err != nil:
		s.storeFailed.Store(true)
		return storeFailed, "the delivery could not be stored; the server's log says why", err
	case !fresh:
		return repeated, "this was delivered before", nil
	default:
		return result, text, nil
	}
}

// jobID names a job by what is signed, which the delivery's id is not.
func jobID(f all.Kind, body []byte) string {
	if f.Signed != nil {
		body = f.Signed(body)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(body))
}
