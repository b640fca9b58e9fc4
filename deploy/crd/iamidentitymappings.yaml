# The resource of the CRD backend. Objects made for aws-iam-authenticator are valid as they are.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: iamidentitymappings.iamauthenticator.k8s.aws
spec:
  group: iamauthenticator.k8s.aws
  scope: Cluster
  names:
    kind: IAMIdentityMapping
    plural: iamidentitymappings
    singular: iamidentitymapping
    categories: [all]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: ARN, type: string, jsonPath: .spec.arn }
        - { name: Username, type: string, jsonPath: .spec.username }
        - { name: Groups, type: string, jsonPath: .spec.groups }
        - { name: Matches, type: string, jsonPath: .status.canonicalARN, priority: 1 }
      schema:
        openAPIV3Schema:
          type: object
          description: Maps one AWS role or user to a Kubernetes user and groups.
          properties:
            spec:
              type: object
              required: [arn, username]
              properties:
                arn:
                  type: string
                  description: The IAM role or user.
                username:
                  type: string
                  description: The Kubernetes username, which may hold templates.
                groups:
                  type: array
                  description: The Kubernetes groups, which may hold templates.
                  items: { type: string }
            status:
              type: object
              properties:
                canonicalARN:
                  type: string
                  description: The ARN that callers are matched on, in lower case. Empty if there is none.
                userID:
                  type: string
                  description: Unused.
