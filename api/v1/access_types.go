package v1

// APISpec says who may call a Linker, and how. The tokens in the Secret
// NAME-token, which the operator makes if it is missing, are always accepted.
type APISpec struct {
	// serviceAccounts may call with a token of their own, whose audience is
	// status.audience. Each is namespace/name, or namespace/* for all of a namespace.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?/([*]|[a-z0-9]([-a-z0-9.]*[a-z0-9])?)$`
	ServiceAccounts []string `json:"serviceAccounts,omitempty"`

	// tlsSecretRef names a Secret of type kubernetes.io/tls. HTTP and gRPC are then served over TLS alone.
	// +optional
	TLSSecretRef *LocalReference `json:"tlsSecretRef,omitempty"`

	// openFaces need no token, for clients that cannot send one. Whoever reaches the Service may use them.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=spotlight;nif;reconcile
	OpenFaces []string `json:"openFaces,omitempty"`

	// allowedOrigins are the web origins whose pages may call the API, such as https://refine.example.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=270
	// +kubebuilder:validation:items:Pattern=`^https?://[-a-z0-9.]+(:[0-9]+)?$`
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
}

const (
	// FleetSecret holds the certificates by which the pods of one namespace know each other.
	FleetSecret = "linkfleet-fleet-tls"
	// TokenKey is the key of a TokenSecret. Its value has a token on each line.
	TokenKey = "token"
)

// TokenSecret names the Secret with the Linker's bearer tokens.
func (l *Linker) TokenSecret() string { return l.Name + "-token" }

// Audience is what a ServiceAccount's token must be made for, so that no Linker can replay it to another.
func (l *Linker) Audience() string { return "linkfleet.dev/" + l.Namespace + "/" + l.Name }
