#include "support/topology/certificates.hpp"

#include <fcntl.h>

#include <stdexcept>

namespace latchkey::test {

Certificates::Certificates(const std::string& server_names) {
    const testing::Descriptor null{::open("/dev/null", O_RDWR | O_CLOEXEC)};
    testing::Child script{
        {TOPOLOGY_SCRIPTS "/make-certificates", directory_.path(), server_names, FAKETIME_LIBRARY},
        {null.get(), null.get(), null.get()}};
    script.wait();
    if (script.status() != 0) {
        throw std::runtime_error{"cannot make certificates; is openssl 3 installed?"};
    }
}

} // namespace latchkey::test
