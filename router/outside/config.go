package outside

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const (
	defaultTimeout = 2 * time.Second
	// defaultRate is the strictest that a public service of these kinds asks for.
	defaultRate = 60
	// languageMark in a URL stands for the subdomain of a Wikipedia edition.
	languageMark = "{lang}"
)

// KeyVariable names the environment variable that holds the key of a kind of service.
func KeyVariable(kind string) string { return "LINKFLEET_" + strings.ToUpper(kind) + "_KEY" }

// Config describes one service. No kind has a default address: text leaves the
// process only for one that the user wrote.
type Config struct {
	Kind, URL string
	// Contact is an e-mail or web address, sent in the User-Agent.
	Contact string
	// Edition is the Wikipedia edition that a MediaWiki at a fixed URL holds or mirrors.
	Edition string
	// Rate is in requests a minute, for all replicas together.
	Rate int
	// Timeout bounds what the service adds to an answer, waiting for its turn included.
	Timeout time.Duration
}

// Configs is a repeatable command-line flag's value.
type Configs []Config

// Type names the flag's value in help.
func (*Configs) Type() string { return "options" }

func (c *Configs) String() string {
	var kinds []string
	for _, config := range *c {
		kinds = append(kinds, config.Kind)
	}
	return strings.Join(kinds, ",")
}

// Set adds a service from options such as kind=searxng,url=https://searx.example/.
// They are a CSV record, so one that holds a comma goes in quotes.
func (c *Configs) Set(text string) error {
	options, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return fault.Input("write options such as kind=searxng,url=https://searx.example/search")
	}
	config := Config{Rate: defaultRate, Timeout: defaultTimeout, Edition: "en"}
	for _, option := range options {
		if err := config.set(option); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(*c, func(other Config) bool { return other.Kind == config.Kind }) {
		return fault.Input("there are two services of the kind %s; keep one", config.Kind)
	}
	*c = append(*c, config)
	return config.check()
}

func (c *Config) set(option string) (err error) {
	name, value, _ := strings.Cut(option, "=")
	switch value = strings.TrimSpace(value); strings.ToLower(strings.TrimSpace(name)) {
	case "kind":
		c.Kind = strings.ToLower(value)
	case "url":
		c.URL = value
	case "contact":
		c.Contact = value
	case "edition":
		c.Edition = strings.ToLower(value)
	case "rate":
		if c.Rate, err = strconv.Atoi(value); err != nil || c.Rate < 1 {
			return fault.Input("rate is %q; give a whole number of requests a minute", value)
		}
	case "timeout":
		if c.Timeout, err = time.ParseDuration(value); err != nil || c.Timeout <= 0 {
			return fault.Input("timeout is %q; give a time such as 2s or 500ms", value)
		}
	case "key":
		return fault.Input("a key on the command line is visible to all; set %s instead", KeyVariable(cmp.Or(c.Kind, "kind")))
	default:
		return fault.Input("%q is not an option; choose from kind, url, contact, edition, rate and timeout", name)
	}
	return nil
}

func (c *Config) check() error {
	kind, known := kinds[c.Kind]
	address, err := url.Parse(strings.ReplaceAll(c.URL, languageMark, "en"))
	switch {
	case !known:
		return fault.Input("kind is %q; choose from %s", c.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return fault.Input("the %s service needs the url of its endpoint, such as %s", c.Kind, kind.example)
	case address.User != nil:
		return fault.Input("the url holds a password; set %s to a token instead", KeyVariable(c.Kind))
	case kind.needsContact && c.Contact == "" || strings.ContainsFunc(c.Contact, unicode.IsControl):
		return fault.Input("the policy of %s asks who is calling; add contact= with an e-mail or web address", c.Kind)
	}
	return nil
}

func (c *Config) userAgent() string {
	if c.Contact == "" {
		return "Linkfleet/1"
	}
	return fmt.Sprintf("Linkfleet/1 (%s)", c.Contact)
}
