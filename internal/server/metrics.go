package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/run"
	"assay/internal/server/ledger"
	"assay/internal/server/queue"
)

// metrics take their labels from the program's own words, never from a payload.
type metrics struct {
	registry                                     *prometheus.Registry
	deliveries, redeliveries, jobs, runs, tokens *prometheus.CounterVec
	deliveryTime, jobTime                        prometheus.Histogram
}

func newMetrics(q *queue.Queue, l *ledger.Ledger, cache *git.Cache, version string, forges []config.ForgeName) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), stored{q, l})
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{Name: "assay_build_info", Help: "The running version.", ConstLabels: prometheus.Labels{"version": version}}).Set(1)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "assay_git_cache_bytes", Help: "The size of this machine's git cache."}, func() float64 { return float64(cache.Size()) })
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, least float64) prometheus.Histogram {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 14)})
	}
	m := &metrics{
		registry:     registry,
		deliveries:   counter("assay_deliveries_total", "Webhook requests, by what became of them.", "forge", "outcome"),
		redeliveries: counter("assay_redeliveries_total", "Missed deliveries that the forge was asked to send again.", "forge"),
		jobs:         counter("assay_job_attempts_total", "Attempts at jobs, by how they ended.", "outcome"),
		runs:         counter("assay_runs_total", "Runs, by the gate's decision and the verdict.", "decision", "verdict"),
		tokens:       counter("assay_model_tokens_total", "Tokens that runs spent.", "direction"),
		deliveryTime: histogram("assay_delivery_seconds", "Time to answer a webhook request.", 0.001),
		jobTime:      histogram("assay_job_seconds", "Time that an attempt at a job took.", 0.25),
	}
	for _, f := range forges { // A rate needs the zero before the first count.
		for _, o := range outcomes {
			m.deliveries.WithLabelValues(string(f), o.name)
		}
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true})
}

func (m *metrics) delivered(forge string, result outcome, took time.Duration) {
	m.deliveries.WithLabelValues(forge, result.name).Inc()
	m.deliveryTime.Observe(took.Seconds())
}

func (m *metrics) attempted(ending string, took time.Duration) {
	m.jobs.WithLabelValues(ending).Inc()
	m.jobTime.Observe(took.Seconds())
}

func (m *metrics) ran(result run.Result) {
	m.runs.WithLabelValues(decisionOf(result), verdictOf(result)).Inc()
	m.tokens.WithLabelValues("input").Add(float64(result.About.Usage.InputTokens))
	m.tokens.WithLabelValues("output").Add(float64(result.About.Usage.OutputTokens))
}

func decisionOf(result run.Result) string { return cmp.Or(string(result.Decision.Outcome), "ignore") }

func verdictOf(result run.Result) string {
	if result.Report == nil {
		return "none"
	}
	return string(result.Report.Verdict)
}

// stored reads, at each scrape, what all machines share.
type stored struct {
	queue  *queue.Queue
	ledger *ledger.Ledger
}

var (
	databaseUp = prometheus.NewDesc("assay_database_up", "Whether the database answered this scrape.", nil, nil)
	queueJobs  = prometheus.NewDesc("assay_queue_jobs", "Jobs on all machines.", []string{"state"}, nil)
	queueAge   = prometheus.NewDesc("assay_queue_oldest_seconds", "How long the oldest waiting delivery has waited.", nil, nil)
	paused     = prometheus.NewDesc("assay_spending_paused", "Whether spending is paused.", nil, nil)
)

func (stored) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{databaseUp, queueJobs, queueAge, paused} {
		to <- desc
	}
}

// Collect leaves out what it cannot read, since a zero would say that the queue is empty.
func (s stored) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	status, statusErr := s.queue.Status(ctx)
	isPaused, pausedErr := s.ledger.Paused(ctx)
	if errors.Join(statusErr, pausedErr) != nil {
		gauge(databaseUp, 0)
		return
	}
	var waited, pause float64
	if !status.Oldest.IsZero() {
		waited = time.Since(status.Oldest).Seconds()
	}
	if isPaused {
		pause = 1
	}
	gauge(databaseUp, 1)
	gauge(queueJobs, float64(status.Waiting), "waiting")
	gauge(queueJobs, float64(status.Running), "running")
	gauge(queueJobs, float64(status.Failed), "failed")
	gauge(queueAge, waited)
	gauge(paused, pause)
}
