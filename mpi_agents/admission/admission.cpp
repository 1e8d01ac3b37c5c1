#include "mpi_agents/admission/admission.hpp"

#include "mpi_agents/admission/edf.hpp"
#include "mpi_agents/admission/mpc.hpp"

namespace weft {

std::unique_ptr<Admission> make_admission(const AdmissionSettings& settings) {
  if (settings.kind == AdmissionKind::edf) return std::make_unique<EdfAdmission>(settings);
  return std::make_unique<MpcAdmission>(settings);
}

}  // namespace weft
