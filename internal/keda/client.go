package keda

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/kube"
)

// GroupVersion is the API that serves Kinds.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: Group, Version: "v1alpha1"}
}

// Client decodes KEDA's objects straight into Scaler. Writing one back whole would drop fields: only patch.
type Client struct {
	rest  rest.Interface
	codec runtime.ParameterCodec
}

// NewClient makes no request.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	for _, kind := range Kinds() {
		scheme.AddKnownTypeWithName(GroupVersion().WithKind(kind), &Scaler{})
		scheme.AddKnownTypeWithName(GroupVersion().WithKind(kind+"List"), &ScalerList{})
	}
	for _, kind := range AuthenticationKinds() {
		scheme.AddKnownTypeWithName(GroupVersion().WithKind(kind), &Authentication{})
		scheme.AddKnownTypeWithName(GroupVersion().WithKind(kind+"List"), &AuthenticationList{})
	}
	client, err := kube.RESTClient(config, GroupVersion(), scheme)
	if err != nil {
		return nil, fmt.Errorf("create KEDA client: %w", err)
	}
	return &Client{rest: client, codec: runtime.NewParameterCodec(scheme)}, nil
}

// Scalers returns the objects of one kind in a namespace, or in all if it is empty.
// Decoding clears an object's Kind, so callers set it again.
func (c *Client) Scalers(kind, namespace string) *gentype.ClientWithList[*Scaler, *ScalerList] {
	return gentype.NewClientWithList(Resource(kind), c.rest, c.codec, namespace,
		func() *Scaler { return &Scaler{} }, func() *ScalerList { return &ScalerList{} })
}

// Authentications returns the objects of one of AuthenticationKinds.
func (c *Client) Authentications(kind, namespace string) *gentype.ClientWithList[*Authentication, *AuthenticationList] {
	return gentype.NewClientWithList(strings.ToLower(kind)+"s", c.rest, c.codec, namespace,
		func() *Authentication { return &Authentication{} }, func() *AuthenticationList { return &AuthenticationList{} })
}
