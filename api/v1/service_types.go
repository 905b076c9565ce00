package v1

// OutsideService is a search engine or gazetteer that routers may ask about a name.
//
// +kubebuilder:validation:XValidation:rule="self.kind != 'places' || has(self.keyRef)",message="places needs keyRef, the Secret that holds its API key"
// +kubebuilder:validation:XValidation:rule="self.kind in ['searxng', 'places'] || has(self.contact)",message="the policies of Wikimedia and Nominatim ask who is calling: set contact to an e-mail or web address"
type OutsideService struct {
	// kind is the API that the service speaks.
	// +required
	// +kubebuilder:validation:Enum=searxng;mediawiki;wikidata;nominatim;places
	Kind string `json:"kind"`

	// url is its endpoint. {lang} stands for the Wikipedia edition of a document's language.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://[^/?#@[:space:]]+([/?][^[:space:]]*)?$')`,message="must be an http:// or https:// address with no password; a key belongs in keyRef"
	URL string `json:"url"`

	// contact is an e-mail or web address, sent in the User-Agent.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[ -~]+$`
	Contact string `json:"contact,omitempty"`

	// edition is the Wikipedia that a MediaWiki at a fixed url mirrors. The default is en.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)*$`
	Edition string `json:"edition,omitempty"`

	// requestsPerMinute is the limit for all the Linker's routers together. The default is 60.
	// +optional
	// +kubebuilder:validation:Minimum=1
	RequestsPerMinute int32 `json:"requestsPerMinute,omitempty"`

	// timeout bounds what the service adds to an answer. The default is 2s.
	// +optional
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]*(ms|s)$`
	Timeout string `json:"timeout,omitempty"`

	// keyRef holds the API key of places, or a bearer token for any other kind.
	// +optional
	KeyRef *SecretKeyReference `json:"keyRef,omitempty"`
}

// SecretKeyReference names one value of a Secret in the resource's own namespace.
type SecretKeyReference struct {
	LocalReference `json:",inline"`

	// key is the value's name in the Secret.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}
