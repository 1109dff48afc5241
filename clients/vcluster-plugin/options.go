package main

import (
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// options are the plugin's `config` in vcluster.yaml.
type options struct {
	Address        string          `json:"address"`
	TLS            *vtranslate.TLS `json:"tls"`
	TokenFile      string          `json:"tokenFile"`
	PlaintextToken bool            `json:"plaintextToken"`
	FailOpen       bool            `json:"failOpen"`
	Observe        bool            `json:"observe"`
	MetricsAddress string          `json:"metricsAddress"`
}

func parseOptions(text string) (options, error) {
	var parsed options
	err := yaml.UnmarshalStrict([]byte(text), &parsed)
	if err == nil && parsed.Address == "" {
		err = errors.New("address is missing: set it to the service's host:port")
	}
	if err != nil {
		return options{}, fmt.Errorf("the plugin's config in vcluster.yaml, which takes "+
			"address, tls, tokenFile, plaintextToken, failOpen, observe and metricsAddress: %w", err)
	}
	return parsed, nil
}
