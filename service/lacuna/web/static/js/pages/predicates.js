// The predicates' roles and twins, or their constraints.

import { $ } from "../lib/dom.js";
import { showConstraints } from "./predicates/constraints.js";
import { showPredicates } from "./predicates/roles.js";

if ($("#constraints")) showConstraints();
else showPredicates();
