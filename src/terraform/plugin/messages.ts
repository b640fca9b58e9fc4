// The part of plugin protocol 6 that this provider speaks. Only field numbers and types travel, so
// calls whose messages agree in those share one definition here.
import protobuf, { type Type } from 'protobufjs/light.js';

type Field = [id: number, type: string, rule?: 'repeated' | 'map'];

// biome-ignore format: a table
const MESSAGES = {
  Empty: {},
  Value: { msgpack: [1, 'bytes'] },
  Step: { attributeName: [1, 'string'], index: [3, 'int32'] },
  Path: { steps: [1, 'Step', 'repeated'] },
  Diagnostic: { severity: [1, 'int32'], summary: [2, 'string'], detail: [3, 'string'], attribute: [4, 'Path'] },
  Attribute: {
    name: [1, 'string'], type: [2, 'bytes'], description: [3, 'string'],
    required: [4, 'bool'], optional: [5, 'bool'], computed: [6, 'bool'], sensitive: [7, 'bool'],
  },
  NestedBlock: { name: [1, 'string'], block: [2, 'Block'], nesting: [3, 'int32'], maxItems: [5, 'int32'] },
  Block: { attributes: [2, 'Attribute', 'repeated'], blocks: [3, 'NestedBlock', 'repeated'], description: [4, 'string'] },
  Schema: { block: [2, 'Block'] },
  Capabilities: { schemaCallOptional: [2, 'bool'] },

  ProviderRequest: { config: [1, 'Value'] },
  // ConfigureProvider has Terraform's version where the others have the name of a type.
  Request: { typeName: [1, 'string'], config: [2, 'Value'] },

  SchemaReply: {
    provider: [1, 'Schema'], dataSources: [3, 'Schema', 'map'],
    capabilities: [6, 'Capabilities'], ephemeralResources: [8, 'Schema', 'map'],
  },
  Reply: { diagnostics: [1, 'Diagnostic', 'repeated'] },
  ProviderReply: { diagnostics: [2, 'Diagnostic', 'repeated'] },
  ReadReply: { result: [1, 'Value'], diagnostics: [2, 'Diagnostic', 'repeated'] },
  OpenReply: { diagnostics: [1, 'Diagnostic', 'repeated'], result: [3, 'Value'] },
} satisfies Record<string, Record<string, Field>>;

export type MessageName = keyof typeof MESSAGES;

const root = new protobuf.Root();
for (const [name, fields] of Object.entries<Record<string, Field>>(MESSAGES)) {
  const message = new protobuf.Type(name);
  for (const [key, [id, type, rule]] of Object.entries(fields)) {
    message.add(
      rule === 'map'
        ? new protobuf.MapField(key, id, 'string', type)
        : new protobuf.Field(key, id, type, rule),
    );
  }
  root.add(message);
}

export function messageType(name: MessageName): Type {
  return root.lookupType(name);
}
