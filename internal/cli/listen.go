package cli

import (
	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/server"
)

func addressFlags(command *cobra.Command) *server.Options {
	var options server.Options
	flags := command.Flags()
	flags.StringVar(&options.HTTP, "http", "127.0.0.1:8080", `the address for HTTP, or "" for none`)
	flags.StringVar(&options.GRPC, "grpc", "127.0.0.1:9090", `the address for gRPC, or "" for none`)
	flags.StringVar(&options.Admin, "admin", "", "an address without TLS for health checks, metrics and load; by default they are at --http")
	flags.DurationVar(&options.Drain, "drain", 0, "how long to go on accepting requests after SIGTERM")
	return &options
}

// apiListenFlags are for a server that users call.
func apiListenFlags(command *cobra.Command) *server.Options {
	options := addressFlags(command)
	command.Flags().StringVar(&options.TLSCert, "tls-cert", "", "a PEM certificate, to serve HTTP and gRPC over TLS; renewals need no restart")
	command.Flags().StringVar(&options.TLSKey, "tls-key", "", "the PEM key of --tls-cert")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return options
}

func routerListenFlags(command *cobra.Command) *server.Options {
	options := apiListenFlags(command)
	fleetTLSFlag(command, &options.FleetTLS)
	command.Flags().StringVar(&options.FleetGRPC, "fleet-grpc", "", "an address for gRPC calls from members of the fleet; needs --fleet-tls")
	return options
}

func workerListenFlags(command *cobra.Command) *server.Options {
	options := addressFlags(command)
	fleetTLSFlag(command, &options.FleetTLS)
	return options
}

func fleetTLSFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "fleet-tls", "", "a folder with tls.crt, tls.key and ca.crt, for mutual TLS within the fleet")
}
