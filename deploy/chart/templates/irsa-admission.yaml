{{- if .Values.irsa.enabled }}
{{- $part := dict "root" . "name" "irsa" }}
{{- $values := .Values.irsa }}
{{- if and $values.tlsSecret (not (or $values.caBundle $values.webhookAnnotations)) }}
{{- fail "irsa.tlsSecret needs irsa.caBundle, or irsa.webhookAnnotations for a CA injector" }}
{{- end }}
{{- $namespaces := append $values.failOpenNamespaces .Release.Namespace | uniq | toJson }}
{{- $critical := `object.spec.?priorityClassName.orValue("") in ["system-node-critical", "system-cluster-critical"]` }}
# Every pod goes to exactly one of two entries, which differ only in what happens when the call fails.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "iamkube.clusterName" $part }}
  labels: {{- include "iamkube.labels" $part | nindent 4 }}
  {{- with $values.webhookAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
webhooks:
  - name: workloads.irsa.iamkube
    failurePolicy: Fail
    timeoutSeconds: 10
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: NotIn, values: {{ $namespaces }} }
    matchConditions:
      - name: not-critical
        expression: {{ printf "!(%s)" $critical | quote }}
    {{- include "iamkube.irsaCall" $part | nindent 4 }}
  - name: cluster-start.irsa.iamkube
    failurePolicy: Ignore
    timeoutSeconds: 5
    matchConditions:
      - name: needed-to-start
        expression: {{ printf "request.namespace in %s || %s" $namespaces $critical | quote }}
    {{- include "iamkube.irsaCall" $part | nindent 4 }}
{{- end }}

{{- define "iamkube.irsaCall" -}}
clientConfig:
  service:
    name: {{ include "iamkube.name" . }}
    namespace: {{ .root.Release.Namespace | quote }}
    port: 8443
    path: /mutate
  {{- with and .root.Values.irsa.tlsSecret .root.Values.irsa.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
rules:
  - { operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced }
objectSelector:
  matchExpressions:
    - { key: eks.amazonaws.com/skip-pod-identity-webhook, operator: DoesNotExist }
# So that sidecars which later webhooks add get the role too.
reinvocationPolicy: IfNeeded
sideEffects: None
admissionReviewVersions: [v1]
{{- end }}
