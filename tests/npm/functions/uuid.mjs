import * as uuid from "uuid";

import cases from "./_cases.cjs";

export default cases({
  named: () => [uuid.v5("example.com", uuid.v5.DNS), uuid.v3("example.com", uuid.v3.DNS)],
  random: () => [uuid.v1(), uuid.v4(), uuid.v7()].map(uuid.version),
  distinct: () => new Set(Array.from({ length: 100 }, () => uuid.v4())).size,
});
