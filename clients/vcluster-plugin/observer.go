package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/tidwall/gjson"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	observationPeriod = 5 * time.Minute
	// refused stands in the place of a field for a copy that the rules would not let vcluster write.
	refused = "refused"
)

var (
	observedCopies = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "vtranslate_plugin_observed_copies", Help: "Copies that the observer has compared with the rules.",
	}, []string{"kind"})
	wouldChange = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "vtranslate_plugin_would_change", Help: "Copies in which the rules would change a field, or that would be refused.",
	}, []string{"kind", "field"})
)

// observer reports what the rules would change, and writes only the status.
type observer struct {
	*plugin
	// logged is what has been said of each copy.
	logged map[name]string
}

// tally counts the copies of one kind, and those that would change in each field.
type tally struct {
	copies  int
	byField map[string]int
}

func (o *observer) observe(ctx context.Context, _ *vtranslatev1.GetTenantResponse) error {
	tallies, logged := map[*kind]*tally{}, map[name]string{}
	for _, kind := range o.vcluster.synced {
		counted := &tally{byField: map[string]int{}}
		var failure error
		err := o.host.eachCopy(ctx, kind, o.vcluster.tenant, func(held *object) {
			if failure != nil {
				return
			}
			fields, remarks, err := o.compare(ctx, held)
			if errors.Is(err, errOriginalGone) {
				return
			}
			if failure = err; failure != nil {
				return
			}
			counted.copies++
			for _, field := range fields {
				counted.byField[field]++
			}
			if logged[held.name] = fmt.Sprint(fields, remarks); len(fields)+len(remarks) > 0 && logged[held.name] != o.logged[held.name] {
				slog.Info("The rules would change a copy", "object", held.original(), "fields", fields, "remarks", remarks)
			}
		})
		if err := errors.Join(err, failure); err != nil {
			return errors.Join(err, o.reportFailure(ctx, err))
		}
		tallies[kind] = counted
	}
	o.logged = logged
	summary := o.publish(tallies)
	slog.Info("Observed the copies", "summary", summary)
	return o.status.change(ctx, func(s *state) { *s = state{phase: observing, move: &vtranslatev1.LabelMove{}, summary: summary} })
}

// reportOutage keeps a fleet's report from lacking this tenant, or from showing old news.
func (o *observer) reportOutage(ctx context.Context, cause error) {
	o.follower.missed.Store(true)
	if err := o.reportFailure(ctx, cause); err != nil {
		slog.Warn("Cannot report the outage", "error", err)
	}
}

func (o *observer) reportFailure(ctx context.Context, cause error) error {
	return o.status.change(ctx, func(s *state) { s.summary = "Cannot observe: " + cause.Error() })
}

// compare returns the fields that would change, with the findings or the refusal.
func (o *observer) compare(ctx context.Context, held *object) (fields, remarks []string, err error) {
	virtual, err := o.virtual.originalOf(ctx, held)
	if err != nil {
		return nil, nil, err
	}
	answer, err := o.amender.ask(ctx, held, virtual, held, nil)
	changed := held.edit(editsOf(answer))
	if err == nil && held.kind == pods {
		// Most of a pod's spec is for life, so it is its successor that would differ.
		successor, original := held, virtual
		if !strings.Contains(gjson.Get(held.json, "metadata.managedFields").Raw, `"f:nodeName"`) {
			unbind := changes{{"spec", "nodeName"}: null}
			successor, original = held.with(unbind), virtual.with(unbind)
		}
		answer, err = o.amender.ask(ctx, successor, original, nil, nil)
		for at, value := range successor.edit(editsOf(answer)) {
			if at.parent == "spec" {
				changed[at] = value
			}
		}
	}
	if vtranslate.IsRefusal(err) {
		return []string{refused}, []string{err.Error()}, nil
	}
	for _, finding := range answer.GetFindings() {
		remarks = append(remarks, finding.GetCode()+": "+finding.GetMessage())
	}
	for at := range held.towards(held.withButForRecord(changed)) {
		fields = append(fields, at.String())
	}
	slices.Sort(fields)
	return fields, remarks, err
}

// publish sets the metrics, and returns the same as text.
func (o *observer) publish(tallies map[*kind]*tally) string {
	wouldChange.Reset()
	var lines []string
	for _, kind := range o.vcluster.synced {
		counted := tallies[kind]
		observedCopies.WithLabelValues(kind.Kind).Set(float64(counted.copies))
		for _, field := range slices.Sorted(maps.Keys(counted.byField)) {
			wouldChange.WithLabelValues(kind.Kind, field).Set(float64(counted.byField[field]))
			lines = append(lines, fmt.Sprintf("%s %s: %d of %d", kind.Kind, field, counted.byField[field], counted.copies))
		}
	}
	if len(lines) == 0 {
		return "Nothing would change"
	}
	return strings.Join(lines, "\n")
}

// serveMetrics only logs a failure, which is no reason to stop a vcluster.
func serveMetrics(address string) {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	server := &http.Server{Addr: address, Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	slog.Error("Cannot serve metrics", "metricsAddress", address, "error", server.ListenAndServe())
}
